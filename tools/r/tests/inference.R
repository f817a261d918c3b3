library(semimix)
source("support/expectations.R")

# With one class, a proportion p of n rows has the variance p (1 - p) / n.
answers <- data.frame(a = rep(c("no", "yes"), c(80, 20)), b = rep(c("no", "yes"), 50))
single <- semimix(answers, k = 1, plain = TRUE)
stopifnot(
  is_close(coef(single)$probabilities[, 1L], c(0.8, 0.2, 0.5, 0.5)),
  is_close(summary(single)$probabilities["a: yes", ], 0.2),
  abs(vcov(single)["a: yes [1]", "a: yes [1]"] - 0.0016) < 1e-6,
  abs(confint(single, "a: yes [1]") - (0.2 + c(-1, 1) * qnorm(0.975) * 0.04)) < 1e-4
)
expect_error(confint(single, level = 0.9), "`level` must be 0.95")

fit <- semimix(faithful, k = 1:2, plain = TRUE, lrt = 19)
table <- anova(fit)
stopifnot(is_close(table$LRT[2L], 2 * diff(table$logLik)), table[2L, "Pr(>LRT)"] == 0.05)
grDevices::pdf(NULL)
stopifnot(identical(plot(fit, what = "profile"), fit))
