find_package(TBB REQUIRED)
target_link_libraries(orrery_ensemble PRIVATE TBB::tbb)

orrery_embed(orrery_ensemble kMemberKernel ${folder}/device/member.cl)
orrery_embed(orrery_ensemble kSupportKernels ${folder}/device/chores.cl ${folder}/device/statistics.cl)
