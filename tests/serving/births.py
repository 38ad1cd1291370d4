"""The names that the fixture `births` knows."""

MARKUP, FORMULA = "Eve <img src=x onerror=alert(1)> Ek", "=SUM(A1)+$x^2$"
PEOPLE = [*(f"Kari {letter}son" for letter in "ABCDEFG"), MARKUP]
TOWNS = [*(f"Town{letter}" for letter in "abcdefg"), FORMULA]
