\name{predict.semimix}
\alias{predict.semimix}
\alias{fitted.semimix}
\alias{simulate.semimix}
\alias{semimix_impute}
\title{Predict, Simulate and Impute Rows}
\description{
  These apply a fit to rows. Missing cells are marginalised, as are levels that did not occur in
  the fit.
}
\usage{
\method{predict}{semimix}(object, newdata = NULL, type = c("class", "prob", "log_density"),
        threads = NULL, priors = NULL, ...)

\method{fitted}{semimix}(object, ...)

\method{simulate}{semimix}(object, nsim = 1, seed = NULL, class = NULL, ...)

semimix_impute(fit, newdata = NULL, y = NULL, sd = FALSE, threads = NULL)
}
\arguments{
  \item{object, fit}{a result of \code{\link{semimix}} or \code{\link{read_semimix}}.}
  \item{newdata}{a table, whose columns are found by name if it has names, and otherwise by
    position. By default, the table and labels of the fit.}
  \item{type}{what to predict.}
  \item{threads}{by default, all processors.}
  \item{priors}{class priors to use in place of the fitted ones: \code{"equal"}, or a number for
    each level, by name or in order. They are scaled to sum to 1.}
  \item{nsim}{the number of rows to draw.}
  \item{seed}{by default, a seed is drawn from R's generator.}
  \item{class}{a class to draw from alone.}
  \item{y}{a label for each row, or \code{NA}.}
  \item{sd}{whether to add the attribute \code{"sd"}: each imputed number's standard deviation, and
    the probability that each imputed level is wrong.}
  \item{...}{\code{fitted} passes these to \code{predict}; the others take none.}
}
\value{
  \code{predict} gives a factor with all the levels of the fit's labels, a matrix with a column for
  each level (0 for an unused one), or a vector of log densities.

  \code{simulate} gives a data frame with the model's columns and \code{class}.

  \code{semimix_impute} gives the table, with each missing number replaced by its mean given the
  rest of its row, and each missing level by the most probable. Columns that the model does not
  have are unchanged.
}
\examples{
fit <- semimix(Species ~ ., iris)
predict(fit, iris[c(1, 71), ], type = "prob")
simulate(fit, 3)

head(semimix_impute(semimix(airquality[1:4], k = 2)))
}
