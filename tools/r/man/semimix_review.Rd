\name{semimix_review}
\alias{semimix_review}
\alias{semimix_outliers}
\alias{semimix_importance}
\alias{semimix_bootstrap}
\title{Analyse a Fit}
\description{
  These find rows to label or check, outliers, the importance of each column, and the stability of
  clusters.
}
\usage{
semimix_review(fit, newdata = NULL, y = NULL, limit = 10, threads = NULL)

semimix_outliers(fit, newdata = NULL, fraction = 0.01, seed = NULL, threads = NULL)

semimix_importance(fit, newdata = NULL, y = NULL, threads = NULL)

semimix_bootstrap(fit, resamples = 100, threads = NULL, verbose = FALSE)
}
\arguments{
  \item{fit, newdata, y, threads}{as for \code{\link{semimix_impute}}.}
  \item{limit}{the maximum number of rows for each \code{action}.}
  \item{fraction}{the fraction of the model's own random draws that count as outliers.}
  \item{seed}{the seed of those draws. It is fixed by default.}
  \item{resamples}{the number of resamples of the fit's rows to cluster.}
  \item{verbose}{whether to show progress.}
}
\value{
  \code{semimix_review} gives a data frame. Its \code{action} is \code{"label"} for an unlabelled
  row with an uncertain prediction, and \code{other} is then the second most probable class. It is
  \code{"check"} for a row whose label, \code{other}, is not its prediction.

  \code{semimix_outliers} gives \code{TRUE} for each row whose density is below the \code{fraction}
  quantile of the model's draws.

  \code{semimix_importance} gives a data frame of the change in each score when a column is missing
  from every row, with the most important column first. Clusters are scored by their adjusted Rand
  index with \code{y}. Scores on the fit's own rows are optimistic.

  \code{semimix_bootstrap} gives a list. \code{clusters} has each cluster's \code{share}, and its
  \code{stability}: the mean Jaccard index with the most similar cluster of a refit. A cluster below
  0.75 is unreliable. \code{means} has each cluster's mean of each column, or the frequency of its
  most frequent \code{level}. In both, \code{lower} and \code{upper} bound a 95\% interval.
  \code{refits} counts the resamples that could be fitted.
}
\examples{
fit <- semimix(Species ~ ., iris)
semimix_review(fit)
which(semimix_outliers(fit))
semimix_importance(fit)

semimix_bootstrap(semimix(faithful, k = 2), resamples = 10)
}
