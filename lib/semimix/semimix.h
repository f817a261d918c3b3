/* semimix: Gaussian mixtures for labelled rows, unlabelled rows, or both. */
#ifndef SEMIMIX_SEMIMIX_H
#define SEMIMIX_SEMIMIX_H

#include <semimix/analyse.h>
#include <semimix/classes.h>
#include <semimix/clusters.h>
#include <semimix/data.h>
#include <semimix/decide.h>
#include <semimix/experiment.h>
#include <semimix/fit.h>
#include <semimix/inference.h>
#include <semimix/inputs.h>
#include <semimix/metrics.h>
#include <semimix/model.h>
#include <semimix/output.h>
#include <semimix/predict.h>
#include <semimix/status.h>
#include <semimix/table.h>

#endif
