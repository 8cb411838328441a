#pragma once

// libstdc++ compiles the core of std::format anew in every C++23 translation unit, which takes up
// to four seconds each. Unity builds include this header first, and compile it in one file only.
#include <format>

#if _GLIBCXX_RELEASE == 16
#ifndef INSTANTIATE_FORMAT
extern
#endif
    template std::format_context::iterator
    std::__format::__do_vformat_to<char, 1>(std::format_context::iterator, std::string_view,
                                            std::format_context&);
#endif
