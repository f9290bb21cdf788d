package model

import (
	"errors"
	"strings"
)

// Remedy is what to do about an error. Package report words it for Terraform and the command.
type Remedy struct {
	Action Action
	// Subject is what the action is about, as a rule a pool.
	Subject string
}

// Action is a kind of remedy. The zero Action is none.
type Action int

// The actions.
const (
	_ Action = iota
	RaiseTimeout
	CheckStoreSettings
	CheckKeyPrefix
	SetToken
	AddRule
	AllowReading
	FindOrphans
	Check
	Repair
	FinishImport
	FinishRepair
	RestoreClaimKey
	RestorePoolKey
	RestoreOrForgetPools
	RestorePool
	RestorePoolFirst
	RestoreLostPool
	RestoreParent
	ApplyParent
	ApplyAgain
	ImportPool
	ImportAgain
	Unfreeze
	ListClaims
	ReleaseStranded
	ReleaseSome
	CollectExpired
	DropContiguous
	GrowElsewhere
	OfferOrReplace
	ReplaceOrRelease
	ReplaceOrRemove
	AllowEmpty
	RetakeInventory
	GiveState
	GiveExport
	Recover
	BeginRecovery
	RemoveFromState
	SetGatewayOnLink
	RaiseMax
	RenumberNode
	RaiseQuota
	PinFirst
	FitAdopted
	RestoreOrRelease
)

// Advise sets the remedy.
func (e *Error) Advise(action Action, subject ...string) *Error {
	e.Remedy = Remedy{Action: action, Subject: strings.Join(subject, ", ")}
	return e
}

// RemedyOf returns the remedy of an error, if it has one.
func RemedyOf(err error) Remedy {
	if typed, ok := errors.AsType[*Error](err); ok {
		return typed.Remedy
	}
	return Remedy{}
}
