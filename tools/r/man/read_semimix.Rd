\name{read_semimix}
\alias{read_semimix}
\alias{write_semimix}
\title{Read and Write Model Files}
\description{
  These are the JSON files of the \command{semimix} command and the Python package. A file holds the
  model and none of the rows. A failure to write leaves any earlier file unchanged.
}
\usage{
read_semimix(file)

write_semimix(fit, file)
}
\arguments{
  \item{file}{the path of a file.}
  \item{fit}{a result of \code{\link{semimix}}.}
}
\value{The fit.}
\examples{
file <- tempfile(fileext = ".json")
write_semimix(semimix(faithful), file)
predict(read_semimix(file), head(faithful))
}
