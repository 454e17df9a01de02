# Writes effects.json. Run from the repository's root: Rscript tests/reference/effects.R
suppressMessages({ library(effectsize); library(BayesFactor); library(car); library(jsonlite) })

birds <- na.omit(read.csv("src/shortlist/datasets/penguins.csv", stringsAsFactors = TRUE))
birds$w <- birds$year - 2006
few <- birds[seq(1, nrow(birds), by = 12), ]
limits <- function(x, name) list(estimate = x[[name]], conf_low = x$CI_low, conf_high = x$CI_high)

terms <- function(formula, weighted = FALSE) {
  model <- lm(as.formula(formula), birds, weights = if (weighted) w)
  table <- Anova(model, type = 2)
  used <- seq_len(nrow(table) - 1)
  f <- table$`F value`[used]
  sizes <- F_to_eta2(f, table$Df[used], df.residual(model), ci = NULL)
  # effectsize's own search for these limits stops at about three digits.
  limit <- function(f, df, chance) {
    gap <- function(ncp) pf(f, df, df.residual(model), ncp) - chance
    ncp <- if (gap(0) <= 0) 0 else uniroot(gap, c(0, 5000), tol = 1e-10)$root
    ncp / (ncp + df.residual(model))
  }
  sizes$CI_low <- mapply(limit, f, table$Df[used], 0.975)
  sizes$CI_high <- mapply(limit, f, table$Df[used], 0.025)
  c(list(formula = formula, weighted = weighted, term = rownames(table)[used], df = table$Df[used]),
    limits(sizes, "Eta2_partial"))
}
deviances <- function(formula, family) {
  model <- glm(as.formula(formula), family, birds)
  drops <- Anova(model, type = 2)$`LR Chisq`
  list(formula = formula, family = family, share = drops / (drops + deviance(model)))
}
standardised <- function(formula, family = "gaussian", weighted = FALSE) {
  model <- if (family == "gaussian") {
    do.call(lm, list(as.formula(formula), quote(birds), weights = if (weighted) quote(w)))
  } else do.call(glm, list(as.formula(formula), family, quote(birds)))
  table <- standardize_parameters(model, method = "refit")[-1, ]
  c(list(formula = formula, family = family, weighted = weighted), limits(table, "Std_Coefficient"))
}
jzs <- function(formula) extractBF(lmBF(as.formula(formula), few, rscaleCont = sqrt(2) / 4), logbf = TRUE)$bf

male <- few$body_mass_g[few$sex == "male"]
female <- few$body_mass_g[few$sex == "female"]
additive <- lm(body_mass_g ~ species + flipper_length_mm + bill_length_mm + island, birds)
pearson <- cor.test(few$body_mass_g, few$bill_depth_mm, conf.level = 0.9)
adjusted <- glm(sex ~ bill_depth_mm + species, binomial, birds)
odds <- exp(suppressMessages(confint(adjusted)))[-1, ]

write_json(list(
  terms = list(
    terms("body_mass_g ~ species * flipper_length_mm + sex"),
    terms("body_mass_g ~ species * sex * bill_depth_mm"),
    terms("body_mass_g ~ species * sex + poly(bill_length_mm, 2)", weighted = TRUE)
  ),
  partial_r = limits(t_to_r(coef(summary(additive))[4:5, 3], df.residual(additive)), "r"),
  deviances = list(
    deviances("sex ~ species * bill_depth_mm + bill_length_mm", "binomial"),
    deviances("flipper_length_mm ~ species * sex", "poisson")
  ),
  standardised = list(
    standardised("body_mass_g ~ species * flipper_length_mm + sex"),
    standardised("body_mass_g ~ bill_depth_mm * flipper_length_mm"),
    standardised("body_mass_g ~ bill_depth_mm + sex", weighted = TRUE),
    standardised("sex ~ bill_depth_mm * bill_length_mm", "binomial")
  ),
  cohens_d = limits(cohens_d(male, female, ci = 0.9), "Cohens_d"),
  hedges_g = limits(hedges_g(male, female, ci = 0.9), "Hedges_g"),
  correlation = list(estimate = pearson$estimate[[1]], conf_low = pearson$conf.int[1], conf_high = pearson$conf.int[2]),
  odds_ratio = list(estimate = unname(exp(coef(adjusted))[-1]), conf_low = unname(odds[, 1]), conf_high = unname(odds[, 2])),
  conversions = list(r = d_to_r(c(-1.2, 0.5)), d = c(-1.2, 0.5), odds_ratio = d_to_oddsratio(c(-1.2, 0.5))),
  log_bf_t = c(extractBF(ttestBF(male, female), logbf = TRUE)$bf, extractBF(ttestBF(male, female, rscale = 1), logbf = TRUE)$bf),
  log_jzs = c(jzs("body_mass_g ~ bill_depth_mm"), jzs("body_mass_g ~ bill_depth_mm + flipper_length_mm + year")),
  gvif = unname(vif(additive)[, 1]),
  cooks = unname(cooks.distance(adjusted)[1:8]),
  leverage = unname(hatvalues(adjusted)[1:8]),
  standardised_residuals = unname(rstandard(additive)[1:8])
), "tests/reference/effects.json", digits = 10, auto_unbox = TRUE, pretty = TRUE)
