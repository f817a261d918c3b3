\name{semimix_update}
\alias{semimix_update}
\title{Add Rows to a Fit}
\description{
  Adds labelled or unlabelled rows without the earlier ones, as \command{semimix update} does. New
  classes and levels are added. \code{\link{update}}, in contrast, fits again with other arguments.
}
\usage{
semimix_update(fit, newdata, y = NULL, weights = NULL, decay = 0,
               unlabelled_weight = NULL, threads = NULL)
}
\arguments{
  \item{fit}{a result of \code{\link{semimix}}.}
  \item{newdata}{the rows to add, with the columns of the fit.}
  \item{y}{their labels, with \code{NA} for none.}
  \item{weights}{their weights.}
  \item{decay}{the fraction of the earlier rows' weight to forget, from 0 to below 1.}
  \item{unlabelled_weight}{the weight of an unlabelled row. By default it is the one that the fit
    chose, which is 0 for a classifier that had no such rows, unless it is plain.}
  \item{threads}{the number of threads.}
}
\value{A fit that, like one from \code{\link{read_semimix}}, holds no rows.}
\examples{
odd <- seq(1, 150, 2)
fit <- semimix(Species ~ ., iris[odd, ])
semimix_update(fit, iris[-odd, ], iris$Species[-odd])
}
