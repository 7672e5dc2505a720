#pragma once

// The one statement of the version: CMake, the packages and the reference read it from here.
#define MONRO_VERSION_MAJOR 0
#define MONRO_VERSION_MINOR 1
#define MONRO_VERSION_PATCH 0

/// One number for `#if`: version 1.2.3 is 10203.
#define MONRO_VERSION \
  (MONRO_VERSION_MAJOR * 10000 + MONRO_VERSION_MINOR * 100 + MONRO_VERSION_PATCH)
