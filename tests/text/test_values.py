import pytest

from tailrex.text.values import find_values


def read(text):
    return [(text[value.start : value.end], value.kind, value.normal) for value in find_values(text)]


@pytest.mark.parametrize(
    ("written", "normal"),
    [
        ("4 July 1887", "1887-07-04"),
        ("July 4th, 1887", "1887-07-04"),
        ("4th of July 1887", "1887-07-04"),
        ("4\u00a0JULY 1887", "1887-07-04"),
        ("Sept. 9, 2011", "2011-09-09"),
        ("9-Sep-2011", "2011-09-09"),
        ("25 December 800", "0800-12-25"),
        ("2011-09-03", "2011-09-03"),
        ("23/04/2019", "2019-04-23"),
        ("04/23/2019", "2019-04-23"),
        ("03.03.2019", "2019-03-03"),
        ("01/02/2024", "01/02/2024"),
        ("23/04/19", "23/04/19"),
        ("31 February 2001", "31 February 2001"),
        ("March 1999", "1999-03"),
        ("29 February", "--02-29"),
        ("1066", "1066"),
        ("44 BC", "-0043"),
        ("AD 79", "0079"),
        ("1920s", "192X"),
        ("19th century", "18XX"),
    ],
)
def test_a_time_is_iso_8601_to_its_precision_and_never_guessed(written, normal):
    assert read(f"It was ({written}), then.") == [(written, "time", normal)]


@pytest.mark.parametrize(
    ("written", "normal"),
    [
        ("19,550", "19550"),
        ("1,999", "1999"),
        ("2.50 million", "2500000"),
        ("-4.5", "-4.5"),
        ("$3bn", "3000000000 $"),
        ("€ 12 million", "12000000 EUR"),
        ("12 per cent", "12 %"),
        ("1500 metres", "1500 m"),
        ("7km", "7 km"),
        ("twenty-three", "23"),
        ("two hundred and five years", "205 years"),
    ],
)
def test_a_quantity_is_a_decimal_and_its_unit(written, normal):
    assert read(f"It was {written}.") == [(written, "number", normal)]


def test_both_ends_of_a_range_are_read():
    assert [normal for *_, normal in read("(1901–1950), 1960-1970, 2000 people")] == [
        *("1901", "1950", "1960", "1970", "2000")
    ]
    assert [normal for *_, normal in read("1983–84, 1999-00, c.1660")] == ["1983", "1984", "1999", "2000", "1660"]
    assert read("2000 people")[0][1] == "number"


@pytest.mark.parametrize(
    "text", ["COVID-19 in B52s", "as shown.[12]", "one may march", "version 1.2.3 at 10:30", "3rd"]
)
def test_other_digits_are_no_values(text):
    assert read(text) == []
