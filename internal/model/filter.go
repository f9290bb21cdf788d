package model

// PoolFilter selects pools by what they declare. Its zero fields select all.
type PoolFilter struct {
	Namespace string
	Role      Kind
	Labels    Labels
}

// Filter selects claims. Its zero fields select all.
type Filter struct {
	Owner, Pool, Name string
	Kind              Kind
	Labels            Labels
	Expired           bool
}
