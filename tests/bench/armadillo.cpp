// Armadillo's side of `driver iterate`: armadillo DIRECTORY FEATURES full|diag single|double
// With no arguments, it prints Armadillo's version.
#include <armadillo>
#include <cstdio>
#include <string>
#include <type_traits>
#include <vector>

static arma::mat read_raw(const std::string &path, arma::uword features)
{
    arma::mat cells;
    cells.load(path, arma::raw_binary);
    cells.reshape(features, cells.n_elem / features);
    return cells;
}

static double time_learning(auto &mixture, const auto &x, arma::uword steps)
{
    arma::wall_clock clock;
    clock.tic();
    if (!mixture.learn(x, mixture.n_gaus(), arma::eucl_dist, arma::keep_existing, 0, steps, 0,
                       false))
        throw std::runtime_error("gmm learn() failed with steps = " + std::to_string(steps));
    return clock.toc();
}

template <class Mixture> static void time_steps(const arma::mat &rows, const arma::mat &means)
{
    using Matrix = std::remove_cv_t<decltype(Mixture::means)>;
    const Matrix x = arma::conv_to<Matrix>::from(rows);
    Mixture mixture(means.n_rows, means.n_cols);
    mixture.set_means(arma::conv_to<Matrix>::from(means));
    time_learning(mixture, x, 1);
    const double log_likelihood = arma::accu(arma::conv_to<arma::vec>::from(mixture.log_p(x)));

    // A call of no steps measures the checks that every call makes.
    std::vector<double> seconds;
    for (double total = 0; seconds.size() < 15 && total < 1; total += seconds.back())
        seconds.push_back(time_learning(mixture, x, 1) - time_learning(mixture, x, 0));
    std::printf("%g %.17g\n", arma::median(arma::vec(seconds)), log_likelihood);
}

int main(int argc, char **argv)
{
    if (argc == 1)
        return std::puts(arma::arma_version::as_string().c_str()) == EOF;
    if (argc != 5)
        return 2;
    const std::string directory = argv[1], family = argv[3], precision = argv[4];
    const arma::mat x = read_raw(directory + "/rows", std::stoul(argv[2]));
    const arma::mat means = read_raw(directory + "/means", x.n_rows);
    if (family == "diag" && precision == "single")
        time_steps<arma::fgmm_diag>(x, means);
    else if (family == "diag")
        time_steps<arma::gmm_diag>(x, means);
    else if (precision == "single")
        time_steps<arma::fgmm_full>(x, means);
    else
        time_steps<arma::gmm_full>(x, means);
}
