#include "selection/select.hpp"
