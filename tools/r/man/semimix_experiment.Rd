\name{semimix_experiment}
\alias{semimix_experiment}
\alias{print.semimix_experiment}
\alias{plot.semimix_experiment}
\title{Measure What Labels and Unlabelled Rows Are Worth}
\description{
  This withholds all but a few labels, and compares five methods on the same random splits:
  \code{supervised} on the labelled rows alone, \code{textbook} EM, the default \code{semi},
  \code{cluster} with the labels as votes, and the \code{ceiling} with no label withheld.
}
\usage{
semimix_experiment(x, y, labels = c(2, 5, 20), percentages = FALSE,
                   at_random = FALSE, methods = NULL, repeats = NULL,
                   test_share = NULL, covariance = NULL, columns = NULL,
                   categories = NULL, seed = NULL, threads = NULL, verbose = FALSE,
                   group = NULL, na.strings = NULL)
}
\arguments{
  \item{x, y, covariance, columns, categories, seed, threads, verbose, group, na.strings}{as for
    \code{\link{semimix}}.}
  \item{labels}{the numbers of labels to keep in each class.}
  \item{percentages}{whether \code{labels} are per cent of each class's rows instead.}
  \item{at_random}{whether to draw the labels from the whole table, and not from each class.}
  \item{methods}{the methods to run, by default all.}
  \item{repeats}{the number of splits, by default 10.}
  \item{test_share}{the fraction of each class to score, by default 0.3. With 0, the rows whose labels
    were withheld are scored.}
}
\value{
  A list of two data frames, which has \code{print} and \code{plot} methods. \code{trials} has a row
  for each fit. \code{methods} has each method's mean \code{error} as a fraction, its \code{change}
  from the supervised method's, the margins of their 95\% intervals, and the splits that it
  \code{lost} or on which it \code{failed}.
}
\examples{
result <- semimix_experiment(iris[1:4], iris$Species, labels = c(2, 10), repeats = 3)
result
plot(result)
}
