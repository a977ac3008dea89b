#pragma once

#include "analysis/subject.hpp"
#include "script/analysis/picture.hpp"
#include "script/session.hpp"

/// One function for each kind of Analysis, in a file of its name. `picture` is null if the display is off.
namespace orrery::script {

using Analysis = syntax::command::Analysis;

void show_stability(const Analysis& node, const analysis::Subject& subject, Picture* picture,
                    const Context& context);
void linearize(const Analysis& node, const analysis::Subject& subject, const Context& context);
void show_bode(const Analysis& node, const analysis::Subject& subject, Picture* picture,
               const Context& context);
void make_steady(const Analysis& node, const analysis::Subject& subject, const Context& context);
void follow(const Analysis& node, const analysis::Subject& subject, Picture* picture, const Context& context);
void show_portrait(const Analysis& node, const analysis::Subject& subject, Picture* picture,
                   const Context& context);

}  // namespace orrery::script
