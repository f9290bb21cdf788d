package cli

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func filledSession(t *testing.T) *session {
	s := newSession(t,
		`"name":"lan","ranges":["10.0.0.0/26","fd00::/64"],"roles":["node","vip_set"],"reuse_delay":"1h"`,
		`"name":"pods","ranges":["fd00:1::/48"],"roles":["prefix"]`,
		`"name":"tiny","ranges":["10.1.0.1"]`)
	for _, line := range []string{
		"claim vip_set --owner prod --name a --size 30", "claim vip_set --owner gone --name a --size 8", "claim vip_set --owner 東京 --name a --size 4",
		"release --owner gone --name a", "claim node --owner prod --name v6 --family ipv6", "claim node --owner ci --name a --pool tiny",
		"claim prefix --owner prod --name a --prefix-length 52", "claim prefix --owner lab --name a --prefix-length 64",
	} {
		s.ok(line)
	}
	return s
}

func TestPoolsAndMap(t *testing.T) {
	s := filledSession(t)
	s.shows("pools", `
POOL  ROLES         RANGES       USAGE                  USED  COOLING       FREE  LARGEST OWNERS
lan   node,vip_set  10.0.0.0/26  ███████▒····  55%        34        8         20  prod (31), 東京 (4)
                    fd00::/64    █···········  <1%         1              1.8e19
pods  prefix        fd00:1::/48  █···········   6%  4097×/64           61439×/64  prod (4096×/64), lab (1×/64)
tiny  by name       10.1.0.1     ████████████ full         1                   0  ci (1)
`)
	s.shows("map lan", `
lan  10.0.0.0/26  ███████▒····  55%

One mark is one address.
10.0.0.0    AAAAAAA AAAAAAAA AAAAAAAA AAAAAAA~
10.0.0.32  ~~~~~~~B BBB····· ········ ·······

A  prod     30  48%
B  東京      4   6%
~  cooling   8  13%
·  free     20  32%

lan  fd00::/64  █···········  <1%

One mark is a /73. A small letter or + is partly free.
fd00::            a······· ········ ········ ········
fd00::1000:0:0:0  ········ ········ ········ ········
⋮                 13 more free rows
fd00::f000:0:0:0  ········ ········ ········ ········

Close-up. One mark is one address.
fd00::   A······ ········ ········ ········

A  prod       1   <1%
·  free  1.8e19  >99%
`)
	s.shows("map pods", `
pods  fd00:1::/48  █···········   6%

One mark is a /57. A small letter or + is partly free.
fd00:1::         AAAAAAAA AAAAAAAA AAAAAAAA AAAAAAAA
fd00:1:0:1000::  b······· ········ ········ ········
fd00:1:0:2000::  ········ ········ ········ ········
⋮                12 more free rows
fd00:1:0:f000::  ········ ········ ········ ········

A  prod   4096×/64   6%
B  lab       1×/64  <1%
·  free  61439×/64  94%
`)
	s.shows("map tiny --json", `
{
  "pool": "tiny",
  "free": [],
  "held": [
    "10.1.0.1"
  ],
  "expired": [],
  "cooling": [],
  "resting": [],
  "retained": [],
  "owners": [
    {
      "owner": "ci",
      "addresses": 1
    }
  ]
}
`)
	s.screen.columns = 80
	for line := range strings.Lines(s.ok("pools")) {
		if widthOf(line) > 80 {
			t.Errorf("too wide for 80 columns: %s", line)
		}
	}
}

func TestColourAddsNothingToTheText(t *testing.T) {
	s := filledSession(t)
	for _, line := range []string{"pools", "map lan", "map pods"} {
		s.screen = screen{}
		withoutColour := s.ok(line)
		s.screen = screen{isTerminal: true, hasColour: true}
		coloured := s.ok(line)
		if stripped := regexp.MustCompile("\x1b\\[[0-9]+m").ReplaceAllString(coloured, ""); stripped == coloured || stripped != withoutColour {
			t.Errorf("ipam %s:\n%s\nwithout colour:\n%s", line, coloured, withoutColour)
		}
	}
}

func TestMapOfAnyPoolIsShort(t *testing.T) {
	var scattered []string
	for i := range 1000 {
		scattered = append(scattered, fmt.Sprintf(`"fd00:%x::1"`, i*61))
	}
	for _, ranges := range []string{`"10.0.0.0/8"`, `"fd00::/8"`, `"223.255.255.254"`, strings.Join(scattered, ",")} {
		s := newSession(t, `"name":"p","roles":["node"],"ranges":[`+ranges+`]`)
		s.ok("claim node --owner o --name n")
		if picture := s.ok("map p"); strings.Count(picture, "\n") > 32 || !strings.Contains(picture, "A  o ") {
			t.Errorf("%.40s:\n%s", ranges, picture)
		}
	}
}

func TestProgressLine(t *testing.T) {
	if got := progressLine("Freeing claims", 50, 200); got != "Freeing claims: 50 of 200 (25%)" {
		t.Error(got)
	}
}
