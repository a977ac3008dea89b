#pragma once

#include "diagram/editing/draft.hpp"

/// The steps that gestures are made of. Each leaves its changes committed, unless it says otherwise.
namespace orrery::diagram {

using Marks = std::vector<Mark>;

// wiring.cpp

/// Gives a nested part an equation of its own, and its signal a name.
void hoist(Draft& draft, Mark mark, std::string name = {});
/// Hoists until no statement holds both some of these parts and others.
void separate(Draft& draft, const Marks& parts);
/// Puts an expression in the place of whatever feeds an input. A part that was written there stays.
void feed(Draft& draft, Mark mark, int port, const std::string& text);
void connect(Draft& draft, Mark from, int output, Mark to, int port);
/// Not committed, and not for a nested source.
void disconnect(Draft& draft, const Part& part, const Input& input);
/// The same, where the source's equation is about to be erased.
void orphan(Draft& draft, const Part& part, const Input& input);
/// Not committed. A block's output of that name is left alone.
void rename_signal(Draft& draft, const std::string& from, const std::string& to);
/// Throws unless the sheet may use it for a signal or a block.
void check_new_name(const Draft& draft, const std::string& name);
/// Takes open ports off the scopes that have others.
void prune_scopes(Draft& draft);

// interface.cpp. These change the calls of the block too.

Mark add_port(Draft& draft, Part::Kind kind);
void remove_port(Draft& draft, Mark mark);
/// Renames a signal where it is read as `call.signal`. Not committed.
void rename_from_outside(Draft& draft, const std::string& from, const std::string& to);

// settings.cpp

void set(Draft& draft, Mark mark, int port, const std::string& text);
/// Declares an array in the script if `text` is a list such as `[1, 2]`, and returns what stands for it.
std::string declared(Draft& draft, const std::string& text, const std::string& stem);

// frames.cpp

/// The frame in which each part seems to lie, or 0.
using Enclosures = std::map<Mark, Mark>;
Enclosures enclosures(const Draft& draft);
/// Moves the equations of the parts whose enclosure has changed.
void follow_frames(Draft& draft, const Enclosures& before);
void move_to_frame(Draft& draft, const Marks& parts, Mark frame);
Marks with_members(const Draft& draft, Marks parts);

// grouping.cpp

std::string copy(Draft& draft, const Marks& chosen);
Marks paste(Draft& draft, const std::string& text, Point at);
Mark group(Draft& draft, const Marks& chosen, const std::string& name);

/// What a signal from such a part is called, before its number.
std::string stem_for(const std::string& title);

}  // namespace orrery::diagram
