# Writes shrink.json. Run from the repository's root: Rscript tests/reference/shrink.R
suppressMessages({ library(glmnet); library(jsonlite) })

birds <- na.omit(read.csv("src/shortlist/datasets/penguins.csv", stringsAsFactors = TRUE))
birds$w <- birds$year - 2006
birds$count <- round(birds$body_mass_g / 250) - 10
folds <- (seq_len(nrow(birds)) - 1) %% 5 + 1

case <- function(formula, family, alpha = 1, weighted = FALSE) {
  frame <- model.frame(as.formula(formula), birds)
  x <- model.matrix(attr(frame, "terms"), frame)[, -1]
  fit <- function(f, ...) {
    f(x, model.response(frame), family = family, alpha = alpha, offset = model.offset(frame),
      weights = if (weighted) birds$w else rep(1, nrow(x)),
      control = list(thresh = 1e-16, maxit = 1e7), ...)
  }
  penalty <- fit(glmnet)$lambda[1] * 1e-4^(0:11 / 11)
  cv <- fit(cv.glmnet, lambda = penalty, foldid = folds)
  list(formula = formula, family = family, alpha = alpha, weighted = weighted, penalty = penalty,
       estimate = as.vector(coef(cv$glmnet.fit)), cv_error = cv$cvm, cv_std_error = cv$cvsd,
       min = cv$lambda.min, `1se` = cv$lambda.1se)
}

sizes <- "bill_length_mm + bill_depth_mm + flipper_length_mm + year"
write_json(list(
  case(paste("body_mass_g ~ sex +", sizes), "gaussian"),
  case(paste("body_mass_g ~ sex + offset(10 * bill_depth_mm) +", sizes), "gaussian", weighted = TRUE),
  case(paste("sex ~ body_mass_g +", sizes), "binomial"),
  case(paste("sex ~ body_mass_g +", sizes), "binomial", alpha = 0.5, weighted = TRUE),
  case(paste("count ~ sex + offset(log(bill_depth_mm)) +", sizes), "poisson", weighted = TRUE)
), "tests/reference/shrink.json", digits = 10, auto_unbox = TRUE)
