; Each divergent result is marked, and no other is divergent.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @one_side_skips_the_exit(i32 %n) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x() ; divergent
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %fixed = mul i32 %n, 3
  %next = add i32 %i, 1
  %skip = icmp ult i32 %i, %tid ; divergent
  br i1 %skip, label %latch, label %test
test:
  %done = icmp uge i32 %i, %n
  br i1 %done, label %exit, label %latch
latch:
  br label %head
exit:
  %last = add i32 %i, 0 ; divergent
  %same = add i32 %fixed, 1
  ret void
}

define amdgpu_kernel void @joins(i32 %n, float %f) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x() ; divergent
  switch i32 %tid, label %a [
    i32 0, label %b
    i32 1, label %b
  ]
a:
  %x = add i32 %n, 1, !dbg !1
  %p = fadd float %f, 1.0
  br label %join
b:
  %y = add i32 %n, 1, !dbg !2
  %q = fadd float %f, 1.0
  br label %join
join:
  %equal = phi i32 [ %x, %a ], [ %y, %b ]
  %inexact = phi float [ %p, %a ], [ %q, %b ] ; divergent
  %undefined = phi i32 [ %x, %a ], [ poison, %b ]
  %pair = phi [2 x i32] [ [i32 1, i32 2], %a ], [ [i32 1, i32 2], %b ]
  %vector = phi <2 x i32> [ <i32 1, i32 2>, %a ], [ <i32 1, i32 3>, %b ] ; divergent
  ret void
}

define amdgpu_kernel void @two_latches(i32 %n) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x() ; divergent
  %odd = trunc i32 %tid to i1 ; divergent
  br label %head
head:
  %kept = phi i32 [ %n, %entry ], [ %kept, %head ], [ %n, %latch ]
  %stale = phi i32 [ undef, %entry ], [ %stale, %head ], [ %time, %latch ] ; divergent
  %time = call i32 @llvm.amdgcn.s.getreg(i32 0)
  br i1 %odd, label %head, label %latch
latch:
  br label %head
}

define amdgpu_kernel void @irreducible(i32 %n) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x() ; divergent
  %odd = trunc i32 %tid to i1 ; divergent
  br i1 %odd, label %a, label %b
a:
  %i = phi i32 [ 0, %entry ], [ %j, %b ] ; divergent
  %fixed = add i32 %n, 1
  br label %b
b:
  %j = phi i32 [ 0, %entry ], [ 1, %a ] ; divergent
  br label %a
}

define amdgpu_kernel void @terminators_with_results() personality ptr null {
  %known = invoke i32 @promised(i32 1)
      to label %next unwind label %pad
next:
  %unknown = invoke i32 @other() to label %done unwind label %pad ; divergent
done:
  %use = add i32 %unknown, %known ; divergent
  ret void
pad:
  %caught = landingpad { ptr, i32 } ; divergent
      cleanup
  resume { ptr, i32 } %caught
}

declare i32 @promised(i32) #0
declare i32 @other()
attributes #0 = { nounwind nodivergencesource }
