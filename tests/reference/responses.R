# Writes responses.json: one simulated table, and what R makes of it.
# Run from this folder: Rscript responses.R
# Needs ordinal, nnet, glmmTMB and jsonlite.
suppressMessages({
  library(ordinal); library(nnet); library(glmmTMB)
})
set.seed(5)
n <- 180
d <- data.frame(
  x = round(rnorm(n), 2), z = round(rnorm(n), 2), f = factor(sample(c("a", "b", "c"), n, TRUE)),
  site = rep(1:15, each = 12), w = sample(1:3, n, TRUE), effort = round(runif(n, 1, 3), 1)
)
eta <- 0.7 * d$x + 0.6 * (d$f == "c") + rnorm(15, sd = 0.7)[d$site]
d$rating <- as.integer(cut(eta + rlogis(n), c(-Inf, -1, 0, 1.5, Inf)))
d$choice <- factor(c("bus", "car", "walk")[apply(cbind(0, eta, d$z) - log(matrix(rexp(3 * n), n)), 1, which.max)])
d$share <- pmin(pmax(round(rbeta(n, 9 * plogis(eta), 9 * plogis(-eta)), 3), 0.001), 0.999)
d$cover <- c(0, NA, 1)[as.integer(cut(eta + rlogis(n), c(-Inf, -2, 2.5, Inf)))]
d$cover <- ifelse(is.na(d$cover), d$share, d$cover)
d$count <- rnbinom(n, mu = d$effort * exp(0.8 + eta / 2), size = 3) * rbinom(n, 1, plogis(1 + d$z))
new <- d[1:4, ]
rated <- transform(d, rating = factor(rating))

record <- function(formula, options, model, estimate, covariance, predictions = NULL, ...) {
  list(
    formula = formula, options = options, loglik = as.numeric(logLik(model)), k = attr(logLik(model), "df"),
    estimate = unname(estimate), std_error = unname(sqrt(diag(covariance))), predictions = unname(predictions), ...
  )
}

ratings <- function(link, weights = NULL) {
  model <- do.call(clm, list(rating ~ x + f, data = rated, link = link, weights = if (!is.null(weights)) d[[weights]]))
  chances <- predict(model, new[c("x", "f")], interval = TRUE)
  record(
    "rating ~ x + f", c(list(family = "ordinal", link = link), counts = weights), model, coef(model), vcov(model),
    chances$fit, low = unname(chances$lwr), high = unname(chances$upr), nominal = nominal_test(model)$LRT[-1]
  )
}

grouped_ratings <- function() {
  model <- clmm(rating ~ x + f + (1 | site), data = rated, control = clmm.control(gradTol = 1e-9))
  record("rating ~ x + f + (1 | site)", list(family = "ordinal"), model, coef(model), vcov(model)[1:6, 1:6])
}

choices <- function() {
  model <- multinom(choice ~ x + z + f, d, trace = FALSE, reltol = 1e-15, maxit = 1000, Hess = TRUE)
  by_column <- as.vector(t(matrix(1:10, 5)))
  record(
    "choice ~ x + z + f", list(family = "multinomial"), model, as.vector(coef(model)),
    vcov(model)[by_column, by_column], predict(model, new, "probs")
  )
}

shares <- function(formula, family) {
  model <- glmmTMB(as.formula(formula), d, family = family)
  record(formula, list(family = "beta"), model, fixef(model)$cond, vcov(model)$cond, precision = sigma(model))
}

counts <- function(name, family, groups = "") {
  formula <- paste("count ~ x + f + offset(log(effort))", groups)
  model <- glmmTMB(as.formula(formula), d, family = family, ziformula = ~z)
  order <- c(1, 5, 2:4, 6)
  errors <- c(diag(vcov(model)$cond), diag(vcov(model)$zi))
  record(
    paste(formula, "| z"), list(family = name), model, c(fixef(model)$cond, fixef(model)$zi)[order],
    diag(errors[order]), predict(model, new, type = "response"), theta = if (grepl("negbin", name)) sigma(model)
  )
}

fits <- list(
  logit = ratings("logit"), probit = ratings("probit"), cloglog = ratings("cloglog"), counted = ratings("logit", "w"),
  multinomial = choices(), beta = shares("share ~ x + f", beta_family), ordered_beta = shares("cover ~ x + f", ordbeta),
  zi_poisson = counts("zi_poisson", poisson), zi_negbin = counts("zi_negbin", nbinom2),
  hurdle_poisson = counts("hurdle_poisson", truncated_poisson), hurdle_negbin = counts("hurdle_negbin", truncated_nbinom2),
  mixed_ordinal = grouped_ratings(), mixed_beta = shares("cover ~ x + f + (1 | site)", ordbeta),
  mixed_zi = counts("zi_negbin", nbinom2, "+ (1 | site)"),
  mixed_hurdle = counts("hurdle_poisson", truncated_poisson, "+ (1 | site)")
)
jsonlite::write_json(
  list(data = as.list(d), fits = fits), "responses.json", digits = 8, auto_unbox = TRUE, null = "null"
)
