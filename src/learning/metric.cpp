#include "learning/block_metric.hpp"
