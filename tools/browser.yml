# For the test of the HTML report.
name: browser
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pytest=9.1
  - selenium=4
  - firefox
  - geckodriver
  # Firefox loads these even when it is headless.
  - alsa-lib
  - dbus
  - gtk3
