# Everything that the build needs, for users without root:
#   conda env create -f environment.yml && conda activate chromatex
name: chromatex
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake >=3.20
  - ninja
  - openmpi
  - hdf5 * nompi*
  - eigen
  - libopencv 4.* headless*
  - libboost-devel
  - libhwy
  - fmt
  - nlohmann_json
  - xxhash
  - libdeflate
  - libjpeg-turbo
  - libpng
  - libtiff >=4.5
  - libutf8proc
  - libwebp-base
  - zlib
