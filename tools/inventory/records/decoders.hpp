// What the numbers in a record mean.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace iwarp::tools::inventory {

struct Word {
  std::uint64_t value;
  std::string_view text;
};

enum class Notation {
  decimal,
  hex,
  word,   // one of the words, which a file may give in place of the number
  flags,  // a word for each bit that is set
  mask,   // hex, with words for the bits that differ
  text,   // not a number: the node's name
};

struct Decoder {
  Notation notation;
  std::span<const Word> words = {};
};

inline constexpr std::uint64_t kAdapter = 1;
inline constexpr std::uint64_t kSwitch = 2;
inline constexpr std::uint64_t kRouter = 3;
inline constexpr std::uint64_t kPortDown = 1;
inline constexpr std::uint64_t kPortActive = 4;
inline constexpr std::uint64_t kLinkUp = 5;
inline constexpr std::uint64_t kQdr = 4;
// PortInfo has XDR in a field of its own. libibnetdisc joins it to the other extended speeds so.
inline constexpr std::uint64_t kXdr = 32;
inline constexpr std::uint64_t kHasExtendedSpeeds = 1U << 14;

// clang-format off
inline constexpr Word kNodeTypeWords[]{
    {kAdapter, "adapter"}, {kSwitch, "switch"}, {kRouter, "router"}, {4, "RNIC"}};
// These are osmtest's spellings.
inline constexpr Word kPortStateWords[]{
    {kPortDown, "DOWN"}, {2, "INIT"}, {3, "ARMED"}, {kPortActive, "ACTIVE"}, {5, "ACTDEFER"},
    {6, "UNKNOWN"}, {0, "No State Change (NOP)"}};
inline constexpr Word kPhysicalStateWords[]{
    {1, "SLEEP"}, {2, "POLLING"}, {3, "DISABLED"}, {4, "TRAINING"}, {kLinkUp, "LINK_UP"},
    {6, "ERROR_RECOVERY"}, {7, "TEST"}};
inline constexpr Word kWidthWords[]{{1, "1X"}, {16, "2X"}, {2, "4X"}, {4, "8X"}, {8, "12X"}};
inline constexpr Word kSpeedWords[]{{1, "SDR"}, {2, "DDR"}, {kQdr, "QDR"}};
inline constexpr Word kExtendedSpeedWords[]{
    {0, "none"}, {1, "FDR"}, {2, "EDR"}, {4, "HDR"}, {8, "NDR"}, {kXdr, "XDR"}};
inline constexpr Word kTruthWords[]{{0, "no"}, {1, "yes"}};
inline constexpr Word kMtuWords[]{{1, "256"}, {2, "512"}, {3, "1024"}, {4, "2048"}, {5, "4096"}};
inline constexpr Word kLaneWords[]{
    {1, "VL0"}, {2, "VL0-1"}, {3, "VL0-3"}, {4, "VL0-7"}, {5, "VL0-14"}};
inline constexpr Word kEnforcementWords[]{
    {8, "PARTITION_IN"}, {4, "PARTITION_OUT"}, {2, "RAW_IN"}, {1, "RAW_OUT"}};
inline constexpr Word kCapabilityWords[]{
    {1U << 1, "IS_SM"}, {1U << 2, "NOTICES"}, {1U << 3, "TRAPS"}, {1U << 4, "PACKET_DELAY"},
    {1U << 5, "PATH_MIGRATION"}, {1U << 6, "SL_MAPPING"}, {1U << 7, "M_KEY_NVRAM"},
    {1U << 8, "P_KEY_NVRAM"}, {1U << 9, "LED"}, {1U << 10, "SM_DISABLED"},
    {1U << 11, "SYSTEM_GUID"}, {1U << 12, "SWITCH_P_KEY_TRAP"}, {1U << 13, "CABLE_INFO"},
    {kHasExtendedSpeeds, "EXTENDED_SPEEDS"}, {1U << 15, "SECOND_MASK"}, {1U << 16, "CM"},
    {1U << 17, "SNMP"}, {1U << 18, "REINIT"}, {1U << 19, "DEVICE_MANAGEMENT"},
    {1U << 20, "VENDOR_CLASS"}, {1U << 21, "ROUTE_NOTICE"}, {1U << 22, "CAPABILITY_NOTICE"},
    {1U << 23, "BOOT_MANAGEMENT"}, {1U << 24, "LINK_LATENCY"}, {1U << 25, "REREGISTER"},
    {1U << 26, "CHANGE_NOTICE"}, {1U << 27, "SPEED_WIDTH_TABLE"}, {1U << 28, "VENDOR_MADS"},
    {1U << 29, "MULTICAST_TRAP_SUPPRESSION"}, {1U << 30, "MULTICAST_TOP"}, {1U << 31, "HIERARCHY"}};
// In a path, 0x80 is the selector "exactly".
inline constexpr Word kPathMtuWords[]{
    {0x81, "256"}, {0x82, "512"}, {0x83, "1024"}, {0x84, "2048"}, {0x85, "4096"}};
inline constexpr Word kPathRateWords[]{
    {0x82, "2.5Gb/s"}, {0x85, "5Gb/s"}, {0x83, "10Gb/s"}, {0x8B, "14Gb/s"}, {0x86, "20Gb/s"},
    {0x8F, "25Gb/s"}, {0x93, "28Gb/s"}, {0x84, "30Gb/s"}, {0x87, "40Gb/s"}, {0x94, "50Gb/s"},
    {0x8C, "56Gb/s"}, {0x88, "60Gb/s"}, {0x89, "80Gb/s"}, {0x90, "100Gb/s"}, {0x8D, "112Gb/s"},
    {0x8A, "120Gb/s"}, {0x8E, "168Gb/s"}, {0x91, "200Gb/s"}, {0x92, "300Gb/s"}, {0x95, "400Gb/s"},
    {0x96, "600Gb/s"}, {0x97, "800Gb/s"}, {0x98, "1200Gb/s"}};
// clang-format on

inline constexpr Decoder kDecimal{Notation::decimal};
inline constexpr Decoder kHex{Notation::hex};
inline constexpr Decoder kText{Notation::text};
inline constexpr Decoder kNodeType{Notation::word, kNodeTypeWords};
inline constexpr Decoder kState{Notation::word, kPortStateWords};
inline constexpr Decoder kPhysical{Notation::word, kPhysicalStateWords};
inline constexpr Decoder kWidth{Notation::word, kWidthWords};
inline constexpr Decoder kWidths{Notation::flags, kWidthWords};
inline constexpr Decoder kSpeed{Notation::word, kSpeedWords};
inline constexpr Decoder kSpeeds{Notation::flags, kSpeedWords};
inline constexpr Decoder kFastSpeed{Notation::word, kExtendedSpeedWords};
inline constexpr Decoder kFastSpeeds{Notation::flags, kExtendedSpeedWords};
inline constexpr Decoder kTruth{Notation::word, kTruthWords};
inline constexpr Decoder kMtu{Notation::word, kMtuWords};
inline constexpr Decoder kLanes{Notation::word, kLaneWords};
inline constexpr Decoder kEnforcement{Notation::flags, kEnforcementWords};
inline constexpr Decoder kCapabilities{Notation::mask, kCapabilityWords};
inline constexpr Decoder kPathMtu{Notation::word, kPathMtuWords};
inline constexpr Decoder kPathRate{Notation::word, kPathRateWords};

}  // namespace iwarp::tools::inventory
