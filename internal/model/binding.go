package model

import (
	"crypto/rand"
	"crypto/sha256"
	"net/netip"
	"slices"
	"strings"
)

// maxDisplaced bounds a record that is moved again and again.
const maxDisplaced = 16

// Token ties a Kubernetes object to its claim. It is kept in the object's annotations, which
// survive a move and a restore, and it determines the claim's serial. It begins with the
// object's namespace and name, so that a copy under another name is known without the store.
type Token string

// NewToken returns a token that no other object has.
func NewToken(namespace, name string) Token {
	return Token(namespace + "/" + name + "/" + strings.ToLower(rand.Text()))
}

// IsFor reports whether the token was made for an object of this name.
func (t Token) IsFor(namespace, name string) bool {
	return strings.HasPrefix(string(t), namespace+"/"+name+"/")
}

// Serial is that of the token's claim, in whichever pool it is made.
func (t Token) Serial() Serial {
	digest := sha256.Sum256([]byte(t))
	return Serial(digest[:len(Serial{})])
}

// Copy is one incarnation of an object. A move or a restore makes another.
type Copy struct {
	// Site identifies the management cluster.
	Site string `json:"site"`
	UID  string `json:"uid"`
}

// Binding says which copy of an object holds a claim.
type Binding struct {
	Holder Copy `json:"holder"`
	// Displaced are the earlier holders, oldest first. None of them gets the claim back.
	Displaced []Copy `json:"displaced,omitempty"`
	// Contested is set once a displaced copy was seen alive. No object frees the claim then.
	Contested bool `json:"contested,omitzero"`
}

// SeenBy returns the binding once a live copy has come to it: a new one takes the claim over,
// and a displaced one contests it.
func (b *Binding) SeenBy(c Copy) *Binding {
	switch {
	case b == nil:
		return &Binding{Holder: c}
	case b.Holder.UID == c.UID:
		return &Binding{Holder: c, Displaced: b.Displaced, Contested: b.Contested}
	case slices.ContainsFunc(b.Displaced, func(earlier Copy) bool { return earlier.UID == c.UID }):
		return &Binding{Holder: b.Holder, Displaced: b.Displaced, Contested: true}
	}
	displaced := append(slices.Clone(b.Displaced), b.Holder)
	return &Binding{Holder: c, Displaced: displaced[max(len(displaced)-maxDisplaced, 0):], Contested: b.Contested}
}

// Knows reports whether SeenBy would change nothing.
func (b *Binding) Knows(c Copy) bool {
	next := b.SeenBy(c)
	return b != nil && next.Holder == b.Holder && next.Contested == b.Contested
}

// MayRelease reports whether the copy's deletion frees the claim.
func (b *Binding) MayRelease(c Copy) bool { return b.Holder.UID == c.UID && !b.Contested }

// Bearer is what an object remembers of its claim. All but its name and copy may be zero.
type Bearer struct {
	Namespace, Name string
	Copy            Copy
	Token           Token
	ID              ID
	// Address is one that a machine may have. The bearer is never given another.
	Address netip.Addr
	// Mark is a point at which the claim held the address.
	Mark Mark
}

// Check refuses a token that is missing, or that was made for another object.
func (b *Bearer) Check() error {
	if !b.Token.IsFor(b.Namespace, b.Name) {
		return Invalid("token", "The token %.400q was copied from another object than %s/%s.\n"+
			"Create this one without the controller's annotations.", b.Token, b.Namespace, b.Name)
	}
	return nil
}

// HasOwnID reports whether the bearer remembers an ID, and that is the one of its token.
func (b *Bearer) HasOwnID() bool { return !b.ID.IsZero() && b.ID.Serial() == b.Token.Serial() }

// Answers reports whether the claim holds the bearer's address, or the bearer has none yet.
func (c *Claim) Answers(b *Bearer) bool {
	return !b.Address.IsValid() || c.Blocks[0].Addr() == b.Address
}

// Link returns the prefix length and the gateway, if any, of a grant's address. A VIP needs
// no subnet, but a machine without one could reach nothing.
func (g *Grant) Link() (bits int, gateway netip.Addr, err error) {
	address := g.Blocks[0].Addr()
	if subnet := g.Pool.SubnetOf(address); subnet != nil {
		return subnet.CIDR.Bits(), subnet.Gateway, nil
	}
	if g.Kind == KindVIP {
		return address.BitLen(), gateway, nil
	}
	return 0, gateway, Errorf(ErrBusy, "%s lies in no subnet of pool %q, so it has no prefix length.\nAdd its subnet to the pool.", address, g.Pool.Name)
}

// CheckTemplate checks a request that has no owner and name yet.
func (r Request) CheckTemplate() error {
	r.Owner, r.Name = "owner", "name"
	return r.PrepareNew()
}

// Capacity counts the addresses from which a request would be served.
type Capacity struct {
	// Pools is in the order in which they are tried.
	Pools []string
	Usage
}
