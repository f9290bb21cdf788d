package report

import "terraform-provider-ipam/internal/model"

// TreeNode is a pool at its place in the address plan.
type TreeNode struct {
	*model.Report
	// Branch draws the lines that lead to it, as tree(1) does. Indent is what continues below it.
	Branch, Indent string
}

// Tree puts each pool after the one that it was cut from, and otherwise keeps their order.
func Tree(pools []model.Report) []TreeNode {
	listed, children := map[string]bool{}, map[string][]*model.Report{}
	for i := range pools {
		listed[pools[i].Name] = true
	}
	nodes := make([]TreeNode, 0, len(pools))
	var add func(node TreeNode)
	add = func(node TreeNode) {
		if !listed[node.Name] {
			return
		}
		delete(listed, node.Name)
		nodes = append(nodes, node)
		for i, child := range children[node.Name] {
			branch, below := "├─ ", "│  "
			if i == len(children[node.Name])-1 {
				branch, below = "└─ ", "   "
			}
			add(TreeNode{Report: child, Branch: node.Indent + branch, Indent: node.Indent + below})
		}
	}
	var roots, others []*model.Report
	for i := range pools {
		if pool, parent := &pools[i], pools[i].Parent.Pool(); listed[parent] {
			children[parent], others = append(children[parent], pool), append(others, pool)
		} else {
			roots = append(roots, pool)
		}
	}
	// The others are all placed by then, unless damage has made a circle of parents.
	for _, pool := range append(roots, others...) {
		add(TreeNode{Report: pool})
	}
	return nodes
}
