package examples_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

type loadBalancer struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Network string `json:"vip_network_id"`
	Subnet  string `json:"vip_subnet_id"`
	Address string `json:"vip_address"`
	Enabled bool   `json:"admin_state_up"`
	Status  string `json:"provisioning_status"`
}

type loadBalancerBody struct {
	LoadBalancer loadBalancer `json:"loadbalancer"`
}

// fakeOpenStack is as much of Keystone and Octavia as the real provider needs to manage a load balancer.
type fakeOpenStack struct {
	url string

	mu        sync.Mutex
	balancers map[string]loadBalancer
}

func newFakeOpenStack(t *testing.T) *fakeOpenStack {
	t.Helper()
	cloud := &fakeOpenStack{balancers: map[string]loadBalancer{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v3/auth/tokens", cloud.authenticate)
	mux.HandleFunc("POST /v2.0/lbaas/loadbalancers", cloud.create)
	mux.HandleFunc("/v2.0/lbaas/loadbalancers/{id}", cloud.readOrDelete)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		cloud.mu.Lock()
		defer cloud.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	cloud.url = server.URL
	return cloud
}

func (c *fakeOpenStack) env() []string {
	return []string{
		"OS_AUTH_URL=" + c.url + "/v3", "OS_USERNAME=test", "OS_PASSWORD=test",
		"OS_PROJECT_ID=test", "OS_USER_DOMAIN_ID=default", "OS_USE_OCTAVIA=true",
	}
}

// placements returns the network, subnet and address of each load balancer, by name.
func (c *fakeOpenStack) placements() map[string][3]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	placements := map[string][3]string{}
	for _, balancer := range c.balancers {
		placements[balancer.Name] = [3]string{balancer.Network, balancer.Subnet, balancer.Address}
	}
	return placements
}

func (c *fakeOpenStack) authenticate(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("X-Subject-Token", "test")
	w.WriteHeader(http.StatusCreated)
	_, _ = fmt.Fprintf(w, `{"token": {"catalog": [
		{"type": "load-balancer", "endpoints": [{"interface": "public", "url": %[1]q}]},
		{"type": "network", "endpoints": [{"interface": "public", "url": %[1]q}]}]}}`, c.url)
}

func (c *fakeOpenStack) create(w http.ResponseWriter, r *http.Request) {
	var body loadBalancerBody
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	body.LoadBalancer.ID, body.LoadBalancer.Status = rand.Text(), "ACTIVE"
	c.balancers[body.LoadBalancer.ID] = body.LoadBalancer
	w.WriteHeader(http.StatusCreated)
	_ = json.NewEncoder(w).Encode(body)
}

func (c *fakeOpenStack) readOrDelete(w http.ResponseWriter, r *http.Request) {
	balancer, ok := c.balancers[r.PathValue("id")]
	switch {
	case !ok:
		http.NotFound(w, r)
	case r.Method == http.MethodDelete:
		delete(c.balancers, balancer.ID)
		w.WriteHeader(http.StatusNoContent)
	default:
		_ = json.NewEncoder(w).Encode(loadBalancerBody{balancer})
	}
}
