# Usage: Rscript peers.R TASK TABLE.csv
# Prints the task's CPU seconds, then its answer. Exits with 3 if the
# package is not installed.
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[2])
family <- if (all(data$y %in% 0:1)) "binomial" else "gaussian"
predictors <- as.matrix(data[names(data) != "y"])
options(na.action = na.fail)

model_of <- function(rows) {
  if (family == "gaussian") lm(y ~ ., data = rows) else glm(y ~ ., binomial, data = rows)
}

mixed_formula <- function(bars) reformulate(c(grep("^x", names(data), value = TRUE), bars), "y", env = globalenv())

dredged <- function(bars) function() {
  suppressMessages(library(lme4))
  fit <- if (family == "gaussian") quote(lmer(REML = FALSE)) else quote(glmer(family = binomial))
  fit[c("formula", "data")] <- list(mixed_formula(bars), quote(data))
  best_aic(fit)
}

best_aic <- function(fit) {
  models <- suppressMessages(MuMIn::dredge(eval(fit, globalenv()), rank = "AIC"))
  MuMIn::model.avg(models)
  models$AIC[1]
}
xs <- paste(grep("^x", names(data), value = TRUE), collapse = " + ")
written <- function(text) as.formula(gsub("XS", xs, text), env = globalenv())

tasks <- list(
  "MuMIn:cox" = function() {
    best_aic(bquote(survival::coxph(.(written("survival::Surv(time, y) ~ XS")), data)))
  },
  "MuMIn:ordinal" = function() best_aic(bquote(MASS::polr(.(written("factor(y) ~ XS")), data, Hess = TRUE))),
  "MuMIn:zero_inflated" = function() best_aic(bquote(pscl::zeroinfl(.(written("y ~ XS | XS")), data))),
  "lme4:intercepts" = dredged("(1 | g)"),
  "lme4:slopes" = dredged("(t | g)"),
  "lme4:crossed" = dredged(c("(1 | g)", "(1 | h)")),
  "lme4:one_fit" = function() c(logLik(lme4::lmer(mixed_formula(c("(1 | g)", "(1 | h)")), data, REML = FALSE))),
  "leaps:each_size" = function() {
    found <- leaps::regsubsets(predictors, data$y, nvmax = ncol(predictors), really.big = TRUE)
    summary(found)$rss
  },
  "lmSubsets:each_size" = function() {
    deviance(lmSubsets::lmSubsets(y ~ ., data), size = 1 + seq_len(ncol(predictors)))
  },
  "lmSubsets:ten_best" = function() {
    deviance(lmSubsets::lmSelect(y ~ ., data, penalty = "AIC", nbest = 10), best = 1:10)
  },
  "MuMIn:average" = function() {
    global <- if (family == "gaussian") lm(y ~ ., data) else glm(y ~ ., binomial, data)
    averaged <- MuMIn::model.avg(suppressMessages(MuMIn::dredge(global)))
    coef(averaged, full = TRUE)[colnames(predictors)]
  },
  "boot:bootstrap" = function() {
    draws <- boot::boot(data, function(all, drawn) coef(model_of(all[drawn, ])), R = 1000)
    apply(draws$t, 2, sd)
  },
  "mice:pooled" = function() {
    options(na.action = na.omit)
    imputed <- mice::mice(data, m = 20, maxit = 10, printFlag = FALSE)
    mice::pool(lapply(mice::complete(imputed, "all"), model_of))$pooled$estimate
  },
  "glmnet:lasso" = function() {
    folds <- rep_len(1:10, nrow(data))
    path <- glmnet::cv.glmnet(predictors, data$y, family = family, foldid = folds)
    c(path$lambda[1], min(path$cvm))
  }
)

if (!requireNamespace(sub(":.*", "", arguments[1]), quietly = TRUE)) quit(status = 3)
spent <- system.time(answer <- tasks[[arguments[1]]]())
writeLines(sprintf("%.15g", c(sum(spent[c("user.self", "sys.self")]), answer)))
