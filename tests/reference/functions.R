# Writes functions.json: a table with gaps, and R's model matrix for each function of a formula.
# Run from this folder: Rscript functions.R
# Needs forcats and jsonlite.
library(forcats)
logit <- qlogis
set.seed(2)
n <- 30
d <- data.frame(
  y = round(rnorm(n), 2), x = round(rnorm(n), 2), share = round(runif(n, 0.05, 0.95), 2),
  age = sample(18:80, n), month = sample(1:12, n, TRUE), dose = round(runif(n, 0, 5), 1),
  kind = sample(rep(c("ash", "birch", "elm", "fir", "oak"), c(9, 2, 6, 1, 12))),
  rating = sample(c("low", "mid", "high"), n, TRUE), flag = runif(n) > 0.5
)
d$dose[c(2, 9, 17)] <- NA
d$rating[c(9, 21)] <- NA
d$age[1:2] <- c(40, 18)

rights <- c(
  "asin(sqrt(share)) + logit(share)", "sin(2 * pi * month/12) + cos(2 * pi * month/12)",
  "pmin(age, 60) + pmax(x, 0, share)", "pmax(dose, x)", "pmin(dose, 2, na.rm = TRUE)",
  "as.factor(month > 6) + as.numeric(flag)", "as.numeric(factor(flag))",
  "as.numeric(factor(rating, levels = c(\"low\", \"mid\", \"high\")))",
  "factor(rating, c(\"mid\", \"low\", \"high\"), c(\"m\", \"l\", \"h\"))",
  "cut(age, 3)", "cut(x, 4, dig.lab = 2)", "cut(age, c(0, 40, 60, Inf))", "cut(dose, 2) * flag",
  "cut(age, c(18, 40, 80), include.lowest = TRUE)", "cut(age, seq(0, 90, 30), right = FALSE)",
  "cut(x, c(-Inf, 0, Inf), labels = c(\"below\", \"above\"))", "cut(age, 4, labels = FALSE)",
  "ifelse(x > 0, log(x), 0)", "ifelse(age >= 65, \"old\", \"young\")", "ifelse(dose > 2, 1, 0)",
  "ifelse(age > 70, NA, age)", "ifelse(kind == \"fir\", \"ash\", kind)", "ifelse(flag, dose, x)",
  "is.na(dose) + ifelse(is.na(dose), 0, dose)", "is.na(rating) + dose",
  "ifelse(is.na(rating), \"none\", rating)", "I(is.na(dose) | dose > 2)",
  "I(!is.na(rating) & dose > 2)",
  "I(kind %in% c(\"ash\", \"oak\")) + I(month %in% 6:8)", "I(!rating %in% c(\"low\", \"mid\"))",
  "fct_lump_min(kind, 6)", "fct_lump_n(kind, 2)", "fct_lump_prop(kind, 0.2)",
  "fct_lump(kind, n = 3, other_level = \"rare\")"
)
cases <- lapply(rights, function(right) {
  formula <- paste("y ~", right)
  x <- model.matrix(as.formula(formula), suppressWarnings(model.frame(formula, d, drop.unused.levels = TRUE)))
  list(formula = formula, columns = colnames(x), rows = as.integer(rownames(x)) - 1, x = unname(x))
})
jsonlite::write_json(
  list(data = d, cases = cases), "functions.json",
  digits = I(12), auto_unbox = TRUE, dataframe = "columns", na = "null"
)
