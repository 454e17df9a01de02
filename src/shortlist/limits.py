"""Sizes past which input is refused. All lie well above real use; docs/limits.md lists them."""

FILE_BYTES = 2 * 1024**3  # after decompression
TABLE_CELLS = 500_000_000  # rows × columns of a file
SHEET_CELLS = 30_000_000  # from a sheet's first filled cell to its last
FORMULA_CHARACTERS = 200_000
FORMULA_NESTING = 50
LISTED_VALUES = 100_000  # in c(…) or a range
TERMS = 20_000
LEVELS = 2_000
RESPONSE_LEVELS = 120  # of an ordinal or a multinomial response
PART_COEFFICIENTS = 3_000  # of a multinomial model
CROSSED_EFFECTS = 8_000  # random effects that cross those of the largest grouping
DESIGN_COLUMNS = 20_000
DESIGN_CELLS = 1_000_000_000
INDIVIDUALS = 2_000_000  # where counted rows must be repeated
IMPUTATIONS = 1_000
IMPUTED_COLUMNS = 2_000  # of a design whose gaps are imputed
PENALTIES = 1_000  # on a shrinkage path
