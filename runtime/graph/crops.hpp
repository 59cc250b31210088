// Spares a decoder the pixels that the graph would only crop away.
#pragma once

#include "graph/definition.hpp"

namespace od::rt {

// The same function, with each box that crops an input moved to the node that makes that input, if
// that node can crop its output and nothing else reads the elements. In the node's old place, one
// that finds only the shapes serves those who need them.
Definition with_early_crops(Definition graph);

}  // namespace od::rt
