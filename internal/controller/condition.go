package controller

import (
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"terraform-provider-ipam/internal/model"
)

// contestedReason is that of a claim that has its address, while another copy of it does too.
const contestedReason = "Contested"

// explained is a refusal that brings its own reason.
type explained struct{ reason, message string }

func (e *explained) Error() string { return e.message }

func isAny(err error, codes ...model.Code) bool {
	return slices.ContainsFunc(codes, func(code model.Code) bool { return errors.Is(err, code) })
}

// isTransient reports a failure that can end with no change to the store or to an object.
func isTransient(err error) bool {
	return isAny(err, model.ErrUnavailable, model.ErrUnknownOutcome, model.ErrInterrupted, model.ErrDenied)
}

// reasonOf gives one of the contract's three reasons.
func reasonOf(refusal error) string {
	if own, ok := errors.AsType[*explained](refusal); ok {
		return own.reason
	}
	switch {
	case isAny(refusal, model.ErrNoIPs):
		return ipamv1.IPAddressClaimReadyPoolExhaustedReason
	case isTransient(refusal), isAny(refusal, model.ErrNoPool, model.ErrNotOffered, model.ErrPoolNotFound, model.ErrFrozen, model.ErrRecovering, model.ErrBusy):
		return ipamv1.IPAddressClaimReadyPoolNotReadyReason
	}
	return ipamv1.IPAddressClaimReadyAllocationFailedReason
}

// conditionOf is true unless there is a refusal.
func conditionOf(conditionType string, object client.Object, refusal error) metav1.Condition {
	condition := metav1.Condition{Type: conditionType, Status: metav1.ConditionTrue, Reason: clusterv1.ReadyReason, ObservedGeneration: object.GetGeneration()}
	if refusal != nil {
		condition.Status, condition.Reason, condition.Message = metav1.ConditionFalse, reasonOf(refusal), refusal.Error()
	}
	return condition
}

// differs reports whether a condition is worth an event.
func differs(old *metav1.Condition, next metav1.Condition) bool {
	return old == nil || old.Status != next.Status || old.Reason != next.Reason
}
