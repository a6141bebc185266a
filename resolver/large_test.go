package resolver

import (
	"errors"
	"testing"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/graphs"
)

// largeRequest wants all the plugins of a graph, on a machine that lacks doubles.
func largeRequest(shape graphs.Shape) Request {
	request := Request{Machine: machine("gpu single"), Index: must(graphs.Index(shape.Releases(20)))}
	for i := range graphs.Plugins {
		request.Wants = append(request.Wants, manifest.Requirement{Name: graphs.Name(i)})
	}
	return request
}

func TestLargeGraphsTakeFewSteps(t *testing.T) {
	for _, shape := range graphs.Shapes {
		c := must(newCatalog(largeRequest(shape)))
		a := c.solve(newJudge(c.Machine, "", false, nil), c.wanted)
		if len(a.members) != 500 || a.Steps > 40000 {
			t.Errorf("%s: chose %d plugins in %d steps", shape.Name, len(a.members), a.Steps)
		}
	}
}

func TestLargeFailuresHaveShortDerivations(t *testing.T) {
	for _, shape := range graphs.Shapes[1:] { // In the easy shape that pin can be met.
		request := largeRequest(shape)
		request.Wants = append(request.Wants, wants("plugin-000@20")...)
		_, err := Resolve(request)
		if f, ok := errors.AsType[*Failure](err); !ok || f.Kind != KindMachine || len(f.Proof) == 0 || len(f.Proof) > 30 || len(f.Plugins) != 500 {
			t.Errorf("%s: %v", shape.Name, err)
		}
	}
}
