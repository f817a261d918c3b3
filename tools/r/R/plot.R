# Plots, in base graphics.

create_palette <- function(count) grDevices::hcl.colors(max(count, 3L), "Dark 3")

# Calls plot() with `defaults`, which the arguments in `...` override.
start_plot <- function(defaults, ...) {
  overrides <- list(...)
  do.call(graphics::plot, c(defaults[!names(defaults) %in% names(overrides)], overrides),
          quote = TRUE)
}

# In two dimensions, a component's ellipse; in one, its weighted density.
compute_outline <- function(centre, covariance, weight, radius) {
  if (length(centre) == 1L) {
    x <- centre + seq(-4, 4, length.out = 121L) * sqrt(covariance)
    return(cbind(x, weight * stats::dnorm(x, centre, sqrt(covariance))))
  }
  angles <- seq(0, 2 * pi, length.out = 121L)
  axes <- eigen(matrix(covariance, 2L), symmetric = TRUE)
  radii <- radius * sqrt(pmax(axes$values, 0))
  t(centre + axes$vectors %*% (radii * rbind(cos(angles), sin(angles))))
}

draw_rows <- function(points, predicted, labels, colours) {
  is_labelled <- if (is.null(labels)) logical(length(predicted)) else labels >= 0L
  predicted[is_labelled] <- labels[is_labelled]
  colours <- colours[predicted + 1L]
  graphics::points(points[!is_labelled, , drop = FALSE], pch = 20, col = colours[!is_labelled])
  graphics::points(points[is_labelled, , drop = FALSE], pch = 21, bg = colours[is_labelled])
}

plot_components <- function(fit, request, reply, colours, ...) {
  description <- fit$description
  names <- reply$axis_names
  axis_count <- length(names)
  components <- seq_along(description$weights)
  outlines <- Map(compute_outline, split(reply$centres, rep(components, each = axis_count)),
                  split(reply$covariances, rep(components, each = axis_count^2)),
                  description$weights, reply$radii)
  points <- if (!is.null(reply$points)) cbind(t(reply$points), if (axis_count == 1L) 0)
  extent <- apply(do.call(rbind, c(outlines, list(points))), 2L, range)
  start_plot(list(x = extent, type = "n", xlab = names[1L], ylab = c(names, "Density")[2L]), ...)
  if (!is.null(points)) {
    draw_rows(points, run_operation("predict", request)$result, request[["labels"]], colours)
  }
  for (k in components) {
    graphics::lines(outlines[[k]], col = colours[description$component_classes[k] + 1L])
  }
}

# The margins in inches, with the left one wide enough for `names`.
compute_margins <- function(names) {
  width <- max(graphics::strwidth(names, "inches")) + 0.4
  replace(graphics::par("mai"), 2L, min(width, graphics::par("fin")[1L] / 2))
}

plot_levels <- function(reply, colours, ...) {
  names <- reply$level_names
  percentages <- matrix(100 * reply$level_frequencies, length(names))
  # The legend goes to the right of 100%.
  start_plot(list(x = c(0, 125), y = c(0.5, length(names) + 0.5), type = "n", axes = FALSE,
                  frame.plot = TRUE, xlab = reply$axis_names, ylab = ""), ...)
  heights <- rev(seq_along(names))
  graphics::axis(1L, seq(0, 100, 25))
  graphics::axis(2L, heights, names, las = 1L)
  graphics::abline(h = heights, col = "grey90")
  graphics::points(percentages, heights[row(percentages)], pch = 19,
                   col = colours[col(percentages)])
}

plot_classes <- function(fit, newdata, y, columns, ...) {
  request <- if (!is.null(newdata) || !is.null(fit$x)) {
    create_labelled_request(fit, newdata, y, NULL)
  } else {
    c(list(model = get_handle(fit)), encode_known_labels(fit, NULL))
  }
  request$axes <- find_columns(columns, fit$description$inputs, "columns")
  reply <- run_operation("plot", request)
  colours <- create_palette(length(request$class_names))
  if (is.null(reply$level_names)) {
    plot_components(fit, request, reply, colours, ...)
  } else {
    margins <- graphics::par(mai = compute_margins(reply$level_names))
    on.exit(graphics::par(margins))
    plot_levels(reply, colours, ...)
  }
  if (length(request$class_names) <= 20L) {
    graphics::legend("topright", request$class_names, col = colours, pch = 19, bty = "n")
  }
}

plot_search <- function(fit, ...) {
  candidates <- summary(fit)$candidates
  if (!NROW(candidates)) fail("this fit did not compare candidates by a criterion")
  candidates <- candidates[order(candidates$components), ]
  start_plot(list(x = candidates$components, y = candidates$bic, type = "n", xlab = "Components",
                  ylab = "BIC (lower is better)"), ...)
  draw_lines(split(candidates[c("components", "bic")], candidates$family))
}

draw_lines <- function(tables) {
  colours <- create_palette(length(tables))
  for (i in seq_along(tables)) graphics::lines(tables[[i]], type = "o", col = colours[i], pch = i)
  graphics::legend("topright", names(tables), col = colours, pch = seq_along(tables), bty = "n",
                   ncol = ceiling(length(tables) / 7))
}

plot.semimix <- function(x, newdata = NULL, y = NULL, what = c("classes", "search", "profile"),
                         columns = NULL, ...) {
  switch(match.arg(what), classes = plot_classes(x, newdata, y, columns, ...),
         search = plot_search(x, ...), profile = plot_profile(x, ...))
  invisible(x)
}

plot.semimix_experiment <- function(x, ...) {
  methods <- x$methods
  methods$error <- 100 * methods$error
  start_plot(list(x = methods$labels, y = methods$error, type = "n", log = "x", xlab = "Labels",
                  ylab = "Error (%)"), ...)
  draw_lines(split(methods[c("labels", "error")], factor(methods$method, unique(methods$method))))
  invisible(x)
}
