# Simulates two data sets and records what R psych finds in them. Run in this folder: Rscript make.R
# Needs psych and GPArotation. The stored files come from psych 2.2.9 and GPArotation 2022.10-2.
library(psych)
set.seed(11)

simulate <- function(posts, factors, each, general, noise) {
  items <- factors * each
  own <- kronecker(diag(factors), matrix(1, each)) * runif(items, 0.5, 0.9)
  loadings <- cbind(own + rnorm(items * factors, sd = 0.1), general * runif(items, 0.7, 1.3))
  x <- matrix(rnorm(posts * (factors + 1)), posts) %*% t(loadings) + rnorm(posts * items, sd = noise)
  colnames(x) <- sprintf("item_%02d", 1:items)
  list(x = round(0.45 + 0.04 * x, 4), target = (own > 0) * 1)
}

# "clear" has distinct factors. "general" is like cosines: one factor runs through every item.
sets <- list(clear = simulate(250, 3, 4, 0.3, 0.6), general = simulate(300, 4, 5, 1, 0.4))

for (name in names(sets)) {
  x <- sets[[name]]$x
  target <- sets[[name]]$target
  rows <- list()
  record <- function(key, values) {
    numbers <- paste(signif(as.vector(t(unclass(values))), 7), collapse = " ")
    rows[[length(rows) + 1]] <<- paste(key, numbers, sep = ",")
  }
  for (method in c("minres", "ml", "pa")) {
    for (rotation in c("promax", "oblimin", "varimax", "target")) {
      key <- function(what) paste(method, rotation, what)
      fit <- fa(x, ncol(target), fm = method, rotate = if (rotation == "target") "none" else rotation)
      record(key("communalities"), fit$communality)
      if (rotation == "target") fit <- target.rot(unclass(fit$loadings), target)
      phi <- if (is.null(fit$Phi)) diag(ncol(target)) else fit$Phi
      record(key("loadings"), fit$loadings)
      record(key("phi"), phi)
      for (scores in c("regression", "tenBerge")) {
        found <- factor.scores(x, unclass(fit$loadings), Phi = phi, method = scores)$scores
        record(key(tolower(scores)), head(found, 10))
      }
    }
  }
  record("kmo", c(KMO(x)$MSA, KMO(x)$MSAi))
  record("bartlett", cortest.bartlett(cor(x), nrow(x))$chisq)
  first <- x[, target[, 1] == 1]
  record("alpha", alpha(first)$total$raw_alpha)
  record("omega", suppressWarnings(suppressMessages(omega(first, 1, plot = FALSE)))$omega.tot)
  record("weighted covariance", cov.wt(x[, 1:3], rep(c(1, 5), c(100, nrow(x) - 100)))$cov)
  write.csv(x, paste0(name, "_scores.csv"), row.names = FALSE, quote = FALSE)
  writeLines(unlist(rows), paste0(name, "_results.csv"))
}
