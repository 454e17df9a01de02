# Writes models.json: one simulated table, and what R makes of it.
# Run from this folder: Rscript models.R
# Needs MASS, MuMIn, boot, pROC, clubSandwich and jsonlite.
suppressMessages({
  library(MASS); library(MuMIn); library(pROC); library(clubSandwich); library(splines)
})
set.seed(1)
n <- 60
d <- data.frame(
  x = round(rnorm(n), 2), z = round(runif(n, 1, 9), 2), w = sample(1:4, n, TRUE),
  f = sample(c("a", "B", "c"), n, TRUE), g = sample(c("u", "v"), n, TRUE),
  flag = runif(n) > 0.5, site = rep(1:9, c(3, 5, 8, 8, 6, 10, 4, 9, 7)), trials = sample(3:9, n, TRUE)
)
d$f <- factor(d$f, c("a", "B", "c"))
eta <- 0.6 * d$x + 0.5 * (d$f == "c")
d$y <- round(eta + rnorm(9)[d$site] + rnorm(n) * d$z / 4, 2)
d$event <- rbinom(n, 1, plogis(eta))
d$hits <- rbinom(n, d$trials, plogis(eta))
d$share <- d$hits / d$trials
d$count <- rnbinom(n, mu = d$z * exp(eta), size = 2)
d$mass <- round(rgamma(n, 5, 5 / exp(1 + eta / 3)), 2)
exact <- glm.control(epsilon = 1e-13, maxit = 200)

formulas <- c(
  "x * f", "f * g", "f:g", "x:f", "f/x", "g + f %in% g", "(x + f + g)^2", "x * f * g - x:f:g",
  "0 + f + g", "x + f - 1", "0 + x + x:f", "-1 + x", "1 + 0 + 1 + x", "x:z + x:f", "f + f:g:x",
  "(x + z):(f + g)", "(f + g)/x", "z:x + x", "x + x + x:x", "flag * x", "x - x + z",
  "I(x^2) + I(-x^2) + I(2^-x) + I(x - z - 1) + I(x/z/2) + I((x + z) * 2)",
  "log(z) + log(z, 2) + log2(z) + log10(z) + log1p(z) + exp(x) + sqrt(z) + abs(x)",
  "poly(x, 3)", "poly(x, 2, raw = TRUE)", "poly(x, 2) * g", "poly(x, 1)", "ns(z, df = 4)", "ns(z, 1)",
  "ns(w, 4)", "ns(z, knots = c(3, 6))", "ns(z, 2, Boundary.knots = c(2, 8))", "scale(z)",
  "scale(z, scale = FALSE)", "scale(z, FALSE)", "factor(w) * x", "relevel(f, ref = \"c\")",
  "factor(g, levels = c(\"v\", \"u\"))", "I(x > 0)", "I(f == \"B\" | z >= 5)", "I(flag * x)", "x**2 + z"
)
new <- transform(d[1:6, ], x = c(-4, -1, 0, 0.3, 1, 5), z = c(0.2, 1.5, 4, 6, 8.5, 12))
matrices <- lapply(formulas, function(right) {
  model <- suppressWarnings(lm(as.formula(paste("y ~", right)), d))
  shape <- delete.response(terms(model))
  rows <- model.matrix(shape, model.frame(shape, new, xlev = model$xlevels))
  list(formula = paste("y ~", right), columns = I(colnames(rows)), rows = unname(rows))
})

describe <- function(model, formula, ...) {
  bounds <- suppressMessages(confint(model, level = 0.9))
  table <- coef(summary(model))
  linear <- predict(model, new, se.fit = TRUE)
  list(
    formula = formula, options = list(...), estimate = table[, 1], std_error = table[, 2],
    p_value = table[, 4], conf_low = bounds[, 1], conf_high = bounds[, 2],
    loglik = c(logLik(model)), aic = AIC(model), deviance = deviance(model),
    predicted = predict(model, new, type = "response"), link_error = linear$se.fit,
    pearson = residuals(model, "pearson")[1:5], standardised = rstandard(model)[1:5]
  )
}
generalised <- function(formula, r_family, ...) {
  column <- list(...)$weights
  d$prior <- if (is.null(column)) 1 else d[[column]]
  call <- bquote(glm(.(as.formula(formula)), .(r_family), .(d), prior, control = .(exact)))
  describe(eval(call), formula, ...)
}
fits <- list(
  describe(lm(y ~ x * f + offset(z), d, weights = w), "y ~ x * f + offset(z)", weights = "w"),
  generalised("event ~ x + f", binomial(), family = "binomial"),
  generalised("event ~ x + f", binomial("probit"), link = "probit"),
  generalised("event ~ x + f", binomial("cloglog"), link = "cloglog", weights = "w"),
  generalised("cbind(hits, trials - hits) ~ x + f", binomial(), weights = "w"),
  generalised("share ~ x + f", binomial(), family = "binomial", weights = "trials"),
  generalised("share ~ x + f", quasibinomial(), family = "quasibinomial", weights = "trials"),
  generalised("count ~ x + f + offset(log(z))", poisson(), family = "poisson", weights = "w"),
  generalised("count ~ x + f", quasipoisson(), family = "quasipoisson"),
  generalised("mass ~ z + f", Gamma(), family = "gamma"),
  generalised("mass ~ x + f", Gamma("log"), family = "gamma", link = "log", weights = "w"),
  describe(glm.nb(count ~ x + f + offset(log(z)), d, control = exact),
           "count ~ x + f + offset(log(z))", family = "negbin")
)

sandwich <- function(model, cluster) {
  spread <- vcovCR(model, cluster, "CR2")
  each <- coef_test(model, spread)
  joint <- Wald_test(model, constrain_zero(c("fB", "fc")), spread, test = "HTZ")
  list(std_error = each$SE, p_value = each$p_Satt, statistic = joint$Fstat, joint_p = joint$p_val)
}
linear <- lm(y ~ x + z + f, d)
last <- function(table) unname(unlist(tail(table, 1)[tail(seq_along(table), 2)]))

options(na.action = na.fail)
counts <- glm(count ~ x + z + f + g, poisson, d, control = exact)
c_hat <- sum(residuals(counts, "pearson")^2) / df.residual(counts)
quasi <- suppressMessages(dredge(counts, rank = QAICc, chat = c_hat))
averaged <- model.avg(suppressMessages(dredge(glm(event ~ x + z + f, binomial, d, control = exact))), fit = TRUE)

first <- roc(d$event, d$x, direction = "<", quiet = TRUE)
second <- roc(d$event, d$w, direction = "<", quiet = TRUE)
slope <- function(d, i) coef(lm(mass ~ x, d[i, ]))[2]
draws <- boot::boot(d, slope, 400)
jackknifed <- sapply(seq_len(n), function(i) slope(d, -i))
bounds <- boot::boot.ci(draws, type = c("perc", "bca"), L = mean(jackknifed) - jackknifed)

jsonlite::write_json(list(
  data = d, new = new, matrices = matrices, fits = fits,
  hc2 = sandwich(linear, seq_len(n)), cr2 = sandwich(linear, d$site),
  anova = list(
    quasipoisson = last(anova(glm(count ~ x, quasipoisson, d, control = exact),
                              glm(count ~ x + f, quasipoisson, d, control = exact), test = "F")),
    negbin = last(anova(glm.nb(count ~ x, d), glm.nb(count ~ x + f, d)))
  ),
  drop1 = list(
    quasipoisson = last(drop1(glm(count ~ x + f, quasipoisson, d, control = exact), test = "F")),
    negbin = last(drop1(glm.nb(count ~ x + f, d, control = exact), test = "LRT"))
  ),
  qaicc = list(c_hat = c_hat, scores = quasi$QAICc, weights = c(quasi$weight)),
  averaged_predictions = predict(averaged, new, type = "response"),
  step = I(attr(terms(step(lm(y ~ x + z + w + f + g + flag + mass, d), trace = 0)), "term.labels")),
  roc = list(
    interval = c(ci.auc(second)), p_value = roc.test(first, second)$p.value,
    youden = unlist(coords(first, "best"))
  ),
  boot = list(estimate = draws$t0, draws = c(draws$t), jackknifed = jackknifed,
              percentile = bounds$percent[4:5], bca = bounds$bca[4:5])
), "models.json", digits = I(12), auto_unbox = TRUE, dataframe = "columns", na = "null")
