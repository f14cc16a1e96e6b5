// This backend's analyzers, with PostgreSQL's stemmers, stop words and dictionaries behind them.
#pragma once

#include <memory>
#include <string_view>

#include "text/analysis/analyzer.hpp"

namespace winnow {

// Throws if the language or a dictionary does not exist. An analyzer holds no server resource, so
// it may be kept across transactions. Its spec names each dictionary with its schema.
std::shared_ptr<Analyzer> analyzer_for(const AnalyzerSpec& spec);

// The same from the text of a spec, which a cached analyzer spares parsing.
std::shared_ptr<Analyzer> analyzer_for(std::string_view options);

// The same for options that a user wrote, who needs USAGE on the schemas of their dictionaries.
std::shared_ptr<Analyzer> analyzer_named_by_user(std::string_view options);

}  // namespace winnow
