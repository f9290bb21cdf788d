package model

// Binding ties a claim to the Kubernetes object that it answers.
type Binding struct {
	Token string `json:"token"`
}
