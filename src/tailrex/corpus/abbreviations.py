"""Short forms that a text defines, as in "Northern Grain Exchange (NGE)"."""


def abbreviates(short: str, name: str) -> bool:
    """Whether the name has the short form's letters in order, and begins with the first (Schwartz and Hearst 2003)."""
    letters, name = [letter for letter in short.removesuffix("s").casefold() if letter.isalnum()], name.casefold()
    rest = iter(name := name.removeprefix("the "))
    return 2 <= len(letters) < len(name) - 1 and letters[0] == name[0] and all(letter in rest for letter in letters)
