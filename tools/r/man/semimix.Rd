\name{semimix}
\alias{semimix}
\alias{semimix.default}
\alias{semimix.formula}
\title{Fit a Gaussian Mixture to Labelled Rows, Unlabelled Rows, or Both}
\description{
  Without labels, this finds clusters and how many there are. With labels it trains a classifier,
  which also learns from the rows whose label is \code{NA}. By default, no row is dropped.
}
\usage{
semimix(x, ...)

\method{semimix}{default}(x, y = NULL, k = NULL, covariance = NULL, weights = NULL,
        per_class = NULL, unlabelled_weight = NULL, new_classes = NULL,
        labelled_only = FALSE, components = NULL, noise = FALSE, criterion = "bic",
        plain = FALSE, columns = NULL, categories = NULL, transform = "auto",
        dimensions = "auto", init = NULL, max_iter = NULL, tol = NULL,
        starts = NULL, seed = NULL, threads = NULL, uncalibrated = FALSE,
        verbose = FALSE, precision = "auto", group = NULL, na.strings = NULL,
        graph = "auto", lrt = NULL, ...)

\method{semimix}{formula}(formula, data = NULL, weights, subset, na.action = stats::na.pass,
        group, columns = NULL, categories = NULL, ...)
}
\arguments{
  \item{x}{a data frame, matrix or vector, in which \code{NA} marks a missing cell.}
  \item{y}{a label for each row, or \code{NA} where it is unknown. Numbers must be whole.}
  \item{formula}{such as \code{class ~ .}, or \code{~ a + log(b)} to cluster.}
  \item{data}{a data frame. The formula's variables, \code{weights}, \code{subset} and
    \code{group} are looked up in it, and then in the formula's environment.}
  \item{subset, na.action}{as for \code{\link{lm}}. \code{na.omit} also drops unlabelled rows.}
  \item{k}{the number of clusters, or a sequence such as \code{2:6} to choose from.}
  \item{covariance}{the families to choose among: \code{"full"}, \code{"tied"}, \code{"diag"},
    \code{"spherical"}, mclust's codes such as \code{"VEV"}, or \code{"auto"} for all 14.}
  \item{weights}{a weight for each row. A class whose weights are all 0 gets probability 0.}
  \item{group}{a value for each row, which is equal for replicates of one specimen. By default, it is
    any identifier column whose values repeat.}
  \item{na.strings}{strings or numbers that mark a missing cell, in place of \code{"?"},
    \code{"NA"} and the like. A model file does not store them.}
  \item{per_class}{the number of Gaussians in each class.}
  \item{unlabelled_weight}{the weight of an unlabelled row, relative to 1 for a labelled one.}
  \item{new_classes}{the number of classes that no row is labelled with, or a sequence to choose
    from.}
  \item{labelled_only}{whether to exclude the unlabelled rows from the fit.}
  \item{components}{the number of Gaussians when clustering, or a sequence to choose from. A cluster
    that is not Gaussian in shape is a group of them.}
  \item{noise}{whether to add a uniform component for outliers.}
  \item{criterion}{\code{"bic"}, \code{"icl"} or \code{"aic"}.}
  \item{plain}{whether to fit by maximum likelihood, with no prior and no cross-validation.}
  \item{columns}{the columns to fit, by name, by number or as a logical mask.}
  \item{categories}{columns to fit as categories, even if they are numeric or would be excluded.}
  \item{transform}{for skewed columns: \code{"auto"}, \code{"none"} or \code{"asinh"}.}
  \item{dimensions}{the principal components to keep: \code{"auto"}, \code{"all"} or a number.}
  \item{init}{a fit to start from. With \code{plain} or \code{tol = 0}, EM continues from its
    parameters. Otherwise the search normally runs again, and keeps its number of clusters.}
  \item{max_iter}{the maximum number of iterations.}
  \item{precision}{the floating-point precision of EM: \code{"single"}, \code{"double"}, or \code{"auto"},
    which searches in single and finishes in double.}
  \item{lrt}{the number of simulated tables, such as 99, on which to test each number of clusters
    against one fewer; see \code{\link{anova.semimix}}.}
  \item{graph}{whether unlabelled rows take their classes from the graph of each row's nearest
    neighbours: \code{"always"}, \code{"never"}, or \code{"auto"}, where the evidence favours it.}
  \item{tol}{stop when the estimated remaining gain in log-likelihood per row is below this.}
  \item{starts}{the number of random initialisations for each size of model.}
  \item{seed}{the seed of the random choices. It is fixed by default, so that a fit is
    reproducible; \code{set.seed} has no effect.}
  \item{threads}{by default, all processors, or two under \command{R CMD check}. The result
    does not depend on it.}
  \item{uncalibrated}{whether a classifier gives the mixture's own posteriors, as with \code{plain},
    in place of calibrated probabilities.}
  \item{verbose}{whether to show progress, about once a second.}
  \item{...}{passed from the formula method to the default one.}
}
\details{
  A setting that is \code{NULL} is chosen by the fit. Every column of a numeric matrix is fitted, and
  so is every term that a formula names. Other columns, including those that \code{.} stands for, are
  read as the \command{semimix} command reads a file. Factors, text and logicals are categories, which
  a \code{plain} classifier needs in \code{categories}, and clustering uses only if they are most of
  the columns. Free text, dates,
  row numbers and identifiers are excluded, and printing the fit names them. \code{.} does not include
  the columns of \code{weights} and \code{group}.

  A factor's levels are taken as they are. A \code{difftime} is converted to seconds. \code{TRUE} and
  \code{FALSE} match 1 and 0 in later tables.
}
\value{
  An object of class \code{"semimix"}, which holds the model and the table, and survives
  \code{\link{saveRDS}}. The \code{terms} of a formula's fit are those that were fitted. See
  \code{\link{predict.semimix}}, \code{\link{summary.semimix}} and \code{\link{semimix_review}}.
}
\examples{
semimix(faithful)

partial <- iris
partial$Species[-c(1:3, 51:53, 101:103)] <- NA
fit <- semimix(Species ~ ., partial)
table(predict(fit), iris$Species)
}
