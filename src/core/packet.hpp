#pragma once

#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "core/error.hpp"

// Values as bytes, for messages and checkpoints. It takes plain values, strings, vectors, maps,
// pairs, optionals, and structs whose `fields(self)` ties their members.
namespace chromatex {
namespace packet {

template <class T>
concept Plain = std::is_trivially_copyable_v<T>;

template <class T>
void put(std::string& bytes, const T& value) {
  if constexpr (Plain<T>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (requires { T::fields(value); }) {
    std::apply([&](const auto&... field) { (put(bytes, field), ...); }, T::fields(value));
  } else if constexpr (requires { value.second; }) {
    put(bytes, value.first);
    put(bytes, value.second);
  } else if constexpr (requires { value.has_value(); }) {
    put(bytes, value.has_value());
    if (value) put(bytes, *value);
  } else if constexpr (requires { value.data(); } && Plain<typename T::value_type>) {
    put(bytes, value.size());
    bytes.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof value[0]);
  } else {
    put(bytes, value.size());
    for (const auto& element : value) put(bytes, element);
  }
}

inline void copy_out(std::string_view& bytes, void* target, size_t size) {
  bytes.remove_prefix(bytes.copy(static_cast<char*>(target), size));
}

template <class T>
void take(std::string_view& bytes, T& value) {
  if constexpr (Plain<T>) {
    copy_out(bytes, &value, sizeof value);
  } else if constexpr (requires { T::fields(value); }) {
    std::apply([&](auto&... field) { (take(bytes, field), ...); }, T::fields(value));
  } else if constexpr (requires { value.second; }) {
    take(bytes, value.first);
    take(bytes, value.second);
  } else if constexpr (requires { value.has_value(); }) {
    char present = 0;
    take(bytes, present);
    if (present != 0) take(bytes, value.emplace());
  } else {
    size_t size = 0;
    take(bytes, size);
    if (size > bytes.size()) refuse("saved state does not fit this version of the program");
    if constexpr (requires { typename T::mapped_type; }) {
      for (size_t entry = 0; entry < size; ++entry) {
        typename T::key_type key;
        take(bytes, key);
        take(bytes, value[key]);
      }
    } else if constexpr (Plain<typename T::value_type>) {
      value.resize(size);
      copy_out(bytes, value.data(), size * sizeof value[0]);
    } else {
      value.resize(size);
      for (auto& element : value) take(bytes, element);
    }
  }
}

}  // namespace packet

template <class T>
std::string pack(const T& value) {
  std::string bytes;
  packet::put(bytes, value);
  return bytes;
}

template <class T>
T unpack(std::string_view bytes) {
  T value{};
  packet::take(bytes, value);
  return value;
}

}  // namespace chromatex
