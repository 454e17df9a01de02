# Writes means.json: what emmeans, marginaleffects, car and survival make of the table in models.json.
# Run from this folder: Rscript means.R
suppressMessages({library(emmeans); library(marginaleffects); library(car); library(splines); library(survival)})
d <- as.data.frame(jsonlite::fromJSON("models.json")$data)
d$f <- factor(d$f, c("a", "B", "c"))
exact <- glm.control(epsilon = 1e-13, maxit = 200)
linear <- lm(y ~ f * g + x * f + log(z), d)
logistic <- glm(event ~ f * x + g, binomial, d, control = exact)
counts <- glm(count ~ ns(x, 2) + f + g + offset(log(z)), poisson, d, control = exact)
grid <- suppressMessages(emmeans(linear, ~ f | g))
pairs_of <- function(adjust) {
  found <- summary(contrast(grid, "pairwise"), infer = TRUE, adjust = adjust)
  list(estimate = -found$estimate, conf_low = -found$upper.CL, p_value = found$p.value)
}
kept <- function(found) list(estimate = found$estimate, std_error = found$std.error)
summed <- update(linear, contrasts = list(f = "contr.sum", g = "contr.sum"))
cox <- coxph(Surv(mass, event) ~ x + g, d)
one <- summary(survfit(cox, data.frame(x = 0.5, g = c("u", "v"))), times = 3)
jsonlite::write_json(list(
  grid = with(summary(grid), list(estimate = emmean, std_error = SE, conf_low = lower.CL)),
  tukey = pairs_of("tukey"), bonferroni = pairs_of("bonferroni"),
  chances = kept(avg_predictions(logistic, variables = "f")),
  differences = kept(avg_comparisons(logistic, variables = "g")),
  slope = kept(avg_slopes(counts, variables = "x")),
  risks = list(estimate = 1 - c(one$surv), std_error = c(one$std.err)),
  type2 = Anova(linear)$F[1:6], type3 = Anova(summed, type = 3)$F[2:7],
  type2_logistic = Anova(logistic)$LR
), "means.json", digits = I(12))
