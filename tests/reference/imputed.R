# Imputes a small table with mice, and pools some models. Run from the project's root:
#     Rscript tests/reference/imputed.R
suppressMessages({ library(mice); library(survival) })
set.seed(1)
n <- 60
a <- round(rnorm(n), 2)
b <- round(0.5 * a + rnorm(n), 2)
f <- factor(sample(c("p", "q", "r"), n, replace = TRUE))
eta <- 0.7 * a + 0.6 * (f == "q")
gapped <- data.frame(
  a = replace(a, sample(n, 15), NA), b = b, f = replace(f, sample(n, 10), NA),
  size = round(eta + rnorm(n), 2), event = rbinom(n, 1, plogis(eta)),
  time = round(rexp(n, exp(eta)), 3) + 0.001, dead = rbinom(n, 1, 0.8)
)
imputed <- mice(gapped, m = 6, printFlag = FALSE)

pooled <- function(fits) {
  found <- pool(fits)
  table <- summary(found, conf.int = TRUE)
  list(
    estimate = table$estimate, std_error = table$std.error, df = table$df, p_value = table$p.value,
    conf_low = table$`2.5 %`, conf_high = table$`97.5 %`, fmi = found$pooled$fmi
  )
}

# Li, Raghunathan and Rubin's test of f. mice leaves it to mitml.
linear <- with(imputed, lm(size ~ a + b + f))
tested <- D1(linear, with(imputed, lm(size ~ a + b)))$result

# mice's own answer on real data, with so many imputations that chance has little part in it.
air <- airquality[c("Temp", "Ozone", "Solar.R", "Wind")]
many <- mice(air, m = 300, maxit = 5, printFlag = FALSE)

jsonlite::write_json(
  list(
    tables = lapply(1:6, function(k) as.list(complete(imputed, k))),
    models = list(
      "size ~ a + b + f" = pooled(linear),
      "event ~ a + f" = pooled(with(imputed, glm(event ~ a + f, binomial))),
      "Surv(time, dead) ~ a + f" = pooled(with(imputed, coxph(Surv(time, dead) ~ a + f)))
    ),
    test_of_f = list(statistic = tested[1, "F.value"], p_value = tested[1, "P(>F)"]),
    airquality = list(data = as.list(air), pooled = pooled(with(many, lm(Temp ~ Ozone + Solar.R + Wind))))
  ),
  "tests/reference/imputed.json", digits = 10, auto_unbox = TRUE, na = "null"
)
