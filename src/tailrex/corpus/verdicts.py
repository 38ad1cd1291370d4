"""What becomes of an occurrence of a name."""

KEPT, IN_LONGER_NAME, ORDINARY_WORD, SOMEONE_ELSE, AMBIGUOUS, CROWDED = range(6)
REASONS = {
    IN_LONGER_NAME: "part of a longer name",
    ORDINARY_WORD: "an ordinary word",
    SOMEONE_ELSE: "the surname of someone else",
    AMBIGUOUS: "a shared name that its document does not settle",
    CROWDED: "in a sentence with too many mentions",
}
