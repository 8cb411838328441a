#include "features/extractor.hpp"
