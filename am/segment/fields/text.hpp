// The builder of a Text field that analyses its rows itself.
#pragma once

#include "am/segment/field.hpp"

namespace winnow {

class Analyzer;

// Each value is a text in UTF-8, written as a keyword is. The analyzer must suit a WordCache, and
// outlive the builder.
std::unique_ptr<FieldBuilder> build_unanalyzed_text(FieldSpec spec, Analyzer& analyzer);

}  // namespace winnow
