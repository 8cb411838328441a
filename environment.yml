# Everything that the build needs, for users without root:
#   conda env create -f environment.yml && conda activate chromatex
name: chromatex
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc >=16
  - gxx >=16
  - binutils
  - cmake >=4.4
  - ninja
  - openmpi
  - hdf5 * nompi*
  - eigen
  - libopencv >=5
  - libboost-devel
  - libhwy
  - nlohmann_json
  - xxhash
  - libdeflate
  - libjpeg-turbo
  - libpng
  - libtiff >=4.5
  - libutf8proc
  - libwebp-base
  - zlib
  # Only the Python package needs these.
  - numpy
  - pip
  - pybind11
  - python
  - scikit-build-core >=1.1
  - scikit-learn >=1.2
  # Only slides and scenes need these.
  - openslide >=4
  - libgdal-core
  - libgdal-jp2openjpeg >=3.11
  # Only the tests need these.
  - benchmark
  - gdal
  - gmock
  - gtest
  - h5py
  - pandas
  - pillow
  - pytest
  - tifffile
  - rapidcheck
