"""What stands in an answer's text where it cannot be taken at its word."""

UNSUPPORTED = "[not supported by the documents]"
FROM_A_PICTURE = "[read from a picture, not checked]"
CUT_OFF = "[cut off]"
MARKS = UNSUPPORTED, FROM_A_PICTURE, CUT_OFF
