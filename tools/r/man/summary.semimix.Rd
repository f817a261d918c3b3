\name{summary.semimix}
\alias{summary.semimix}
\alias{print.semimix}
\alias{print.summary.semimix}
\alias{plot.semimix}
\alias{anova.semimix}
\alias{coef.semimix}
\alias{confint.semimix}
\alias{vcov.semimix}
\alias{formula.semimix}
\alias{logLik.semimix}
\alias{nobs.semimix}
\title{Summarise and Plot a Fit}
\description{The \command{semimix} command's summary of a fit, its parameters, and plots.}
\usage{
\method{summary}{semimix}(object, ...)

\method{plot}{semimix}(x, newdata = NULL, y = NULL, what = c("classes", "search", "profile"),
     columns = NULL, ...)

\method{coef}{semimix}(object, ...)

\method{vcov}{semimix}(object, ...)

\method{confint}{semimix}(object, parm, level = 0.95, ...)

\method{anova}{semimix}(object, ...)

\method{logLik}{semimix}(object, ...)
}
\arguments{
  \item{object, x}{a result of \code{\link{semimix}} or \code{\link{read_semimix}}.}
  \item{newdata, y}{rows to draw, and their labels; by default, those of the fit. Labelled rows
    are outlined.}
  \item{what}{the components among the rows, the BIC of each candidate, or each cluster's means or
    level probabilities with their intervals.}
  \item{parm, level}{the estimates to give, by name or index, and the level, which must be 0.95.}
  \item{columns}{one or two columns to use as axes. By default, the discriminant directions. For
    categories, the plot shows the frequency of each level in each class.}
  \item{...}{graphical parameters for \code{plot}.}
}
\value{
  \code{summary} gives a list with the printed \code{text}, the data frames \code{classes} and
  \code{candidates}, and the matrix \code{means}, which has every numeric column in the table's units.

  \code{coef} gives a list with each component's \code{class}, \code{weights}, \code{means} and
  \code{covariances} (variances in a diagonal family), and the family's code as \code{covariance}.
  The component is the last index. The others are the model's coordinates, which may be transformed
  columns or principal components.

  Both lists have \code{probabilities}, with a row for each level and a column for each component.

  \code{vcov} and \code{confint} cover a clustering's shares, means, standard deviations and level
  probabilities, named as in \code{"waiting: mean [2]"}. They respect weights and groups.
  \code{anova} lists the best model for each number of components, with the tests that \code{lrt} ran.

  \code{logLik} is scaled to the effective sample size, its attribute \code{nobs}, which corrects
  for weights and replicated rows. A \code{plain} fit takes weights of 1 or more as counts.
  \code{AIC} and \code{BIC} both use this likelihood. Lower is better for both,
  so \code{BIC} is the negative of mclust's.
}
\examples{
fit <- semimix(faithful)
summary(fit)
plot(fit)
plot(fit, what = "search")
BIC(fit, semimix(faithful, k = 1))
}
