\name{semimix_decide}
\alias{semimix_decide}
\alias{semimix_priors}
\alias{semimix_select}
\title{Choose Rows to Label, and Act on Predictions}
\description{
  These choose the first rows to label, turn probabilities into decisions, and estimate a table's
  class priors.
}
\usage{
semimix_select(x, n = 20, columns = NULL, categories = NULL, threads = NULL, na.strings = NULL)

semimix_decide(fit, newdata = NULL, coverage = NULL, max_error = NULL, costs = NULL,
               explain = NULL, priors = NULL, threads = NULL)

semimix_priors(fit, newdata = NULL, threads = NULL)
}
\arguments{
  \item{x, columns, categories, na.strings}{as for \code{\link{semimix}}.}
  \item{n}{the number of rows to choose.}
  \item{fit, newdata, priors, threads}{as for \code{\link{predict.semimix}}. \code{priors} cannot be
    combined with \code{coverage} or \code{max_error}.}
  \item{coverage}{the minimum rate at which a row's \code{set} holds its true class.}
  \item{max_error}{the maximum expected error among the rows whose \code{class} is not \code{NA}.}
  \item{costs}{a matrix with a row for each true class and a column for each predicted one, by name
    or in the order of the levels. The class of least expected cost is chosen.}
  \item{explain}{the maximum number of columns in a row's \code{explanation}: those that most favour
    its class over the runner-up.}
}
\value{
  \code{semimix_select} gives row numbers.

  \code{semimix_decide} gives a data frame of \code{class} and its \code{probability}, with the lists
  \code{set} and \code{explanation} if they were requested.

  \code{semimix_priors} gives a proportion for each level, which can be passed as \code{priors}.
}
\examples{
semimix_select(iris[1:4], 6)
fit <- semimix(Species ~ ., iris)
semimix_decide(fit, iris[c(1, 71), ], coverage = 0.99, max_error = 0.01, explain = 2)
semimix_priors(fit, iris[1:60, ])
}
