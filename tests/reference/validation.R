# Writes validation.json. Run from the repository's root: Rscript tests/reference/validation.R
suppressMessages({ library(rms); library(pmsampsize); library(jsonlite) })

set.seed(1)
patients <- data.frame(round(matrix(rnorm(300 * 5), 300), 2))
patients$y <- rbinom(300, 1, plogis(with(patients, -0.4 + 0.9 * X1 - 0.5 * X2 + 0.3 * X1^2)))
patients$risk <- round(plogis(with(patients, 0.2 + 1.4 * X1 + 0.4 * X3)), 4)

corrected <- rms::validate(lrm(y ~ X1 + X2 + X3 + X4 + X5, patients, x = TRUE, y = TRUE), B = 2000)
outside <- val.prob(patients$risk, patients$y, pl = FALSE)
logit <- qlogis(patients$risk)
spline <- lrm(patients$y ~ rcs(logit, quantile(logit, c(0.05, 0.35, 0.65, 0.95))))
ends <- qlogis(quantile(patients$risk, c(0.01, 0.99)))
along <- predict(spline, data.frame(logit = qlogis(seq(plogis(ends[1]), plogis(ends[2]), length = 100))), se.fit = TRUE)
shown <- c(1, 30, 60, 100)

size <- function(...) {
  capture.output(found <- pmsampsize(...))
  list(arguments = list(...), rows = unname(found$results_table[, "Samp_size"]))
}

write_json(list(
  data = patients,
  corrected = as.list(corrected[c("Dxy", "Slope", "B"), "index.corrected"]),
  outside = as.list(outside[c("C (ROC)", "Slope", "Brier")]),
  intercept = unname(coef(glm(patients$y ~ offset(logit), family = binomial))),
  smooth = list(places = shown - 1, logit = unname(along$linear.predictors[shown]), error = unname(along$se.fit[shown])),
  sizes = list(
    size(type = "b", csrsquared = 0.288, parameters = 24, prevalence = 0.174),
    size(type = "b", csrsquared = 0.05, parameters = 3, prevalence = 0.5, shrinkage = 0.8),
    size(type = "b", cstatistic = 0.89, parameters = 24, prevalence = 0.174),
    size(type = "c", rsquared = 0.2, parameters = 25, intercept = 1.9, sd = 0.6),
    size(type = "c", rsquared = 0.7, parameters = 8, intercept = 26.7, sd = 8.7),
    size(type = "s", csrsquared = 0.051, parameters = 30, rate = 0.065, timepoint = 2, meanfup = 2.07)
  )
), "tests/reference/validation.json", digits = 10, auto_unbox = TRUE, dataframe = "columns")
