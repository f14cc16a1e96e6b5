portable_sources += files(
)
